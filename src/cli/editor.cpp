#include "cli/editor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.hpp"
#include "cli/error_view.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"
#include "json/parse.hpp"

namespace sayso::cli {
namespace {

using client::Request;

// Indenting a deeply nested value multiplies its size.
constexpr std::size_t max_draft_bytes = 32 * max_file_bytes;

// A file in a folder of its own, so that the editor's swap and backup files are private too.
class Draft {
 public:
  explicit Draft(std::filesystem::path folder) : folder_(std::move(folder)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    if (!kept_) remove_all(folder_, ignored);
  }

  [[nodiscard]] std::filesystem::path path() const { return folder_ / "args.json"; }
  void keep() { kept_ = true; }

 private:
  std::filesystem::path folder_;
  bool kept_ = false;
};

Result<> run_editor(const std::filesystem::path& file) {
  // The setting is a shell command, as it is for git. The path travels in a variable, so it needs no quoting.
  const std::string editor = environment("VISUAL").value_or(environment("EDITOR").value_or("vi"));
  if (setenv("SAYSO_DRAFT", file.c_str(), 1) != 0 || std::system((editor + R"( "$SAYSO_DRAFT" >&2)").c_str()) != 0) {
    return invalid(fmt::format("the editor {} failed", in_quotes(editor)),
                   "set VISUAL or EDITOR to one that waits until the file is closed");
  }
  return {};
}

Result<std::optional<Request>> edit_until_settled(const Dialogue& dialogue, const client::Client& client,
                                                  const Request& seen, const std::optional<std::string>& comment,
                                                  const std::filesystem::path& file) {
  for (;;) {
    SAYSO_TRY(run_editor(file));
    auto args = parse_object(SAYSO_TRY(read_file(file, max_draft_bytes)), "the edited text");
    if (args) {
      Lines changes = change_lines(seen.action().args(), *args);
      if (changes.empty()) return std::nullopt;
      changes.insert(changes.begin(), Line());
      changes.emplace_back();
      SAYSO_TRY(dialogue.show(changes));
      const auto choice =
          SAYSO_TRY(dialogue.choose("Any votes so far will be dropped.", {"save", "discard", "edit again"}));
      if (choice == "discard") return std::nullopt;
      if (choice != "save") continue;

      auto edited = client.edit(seen, *args, comment);
      const bool mendable =
          !edited && (edited.error().code == Code::edit_refused || edited.error().code == Code::invalid_request);
      if (!mendable) return SAYSO_TRY(std::move(edited));
      args = std::unexpected(edited.error());
    }
    SAYSO_TRY(dialogue.show(error_view(args.error())));
    if (SAYSO_TRY(dialogue.choose("Nothing was saved.", {"quit", "edit again"})) == "quit") {
      return fail(Code::edit_refused, "the request is unchanged", "");
    }
  }
}

}  // namespace

Result<json::Object> parse_object(std::string_view text, std::string_view source) {
  auto value = json::parse(text);
  if (!value) return invalid(fmt::format("{}: {}", source, value.error().cause), value.error().remedy);
  if (!value->if_object()) {
    return invalid(fmt::format("{} is {}, not an object", source, json::describe(value->kind())),
                   R"(write it like {"name": "value"})");
  }
  return std::move(*value->if_object());
}

Result<std::optional<Request>> edit_in_editor(const Dialogue& dialogue, const client::Client& client,
                                              const Request& seen, const std::optional<std::string>& comment) {
  std::string folder = environment("TMPDIR").value_or("/tmp") + "/sayso-edit-XXXXXX";
  if (!mkdtemp(folder.data())) return file_error("create", folder);
  Draft draft(folder);
  const std::string original = json_indented(seen.action().args());
  SAYSO_TRY(write_private_file(draft.path(), original));

  auto edited = edit_until_settled(dialogue, client, seen, comment, draft.path());
  if (!edited && read_file(draft.path(), max_draft_bytes) != original) {
    draft.keep();
    std::string& remedy = edited.error().remedy;
    remedy += fmt::format("{}your text is in {}, which `sayso edit --args` takes", remedy.empty() ? "" : "; ",
                          draft.path().string());
  }
  return edited;
}

}  // namespace sayso::cli
