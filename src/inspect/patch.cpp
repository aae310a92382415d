#include "inspect/patch.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "inspect/patch_header.hpp"

namespace sayso::inspect {
namespace {

std::optional<std::string_view> after(std::string_view line, std::string_view marker) {
  return line.starts_with(marker) ? std::optional(stripped(line.substr(marker.size()))) : std::nullopt;
}

// Every line that some tool could take for a header counts as one, even inside a hunk. So a patch can seem to touch
// more than it does, and never less.
class PatchReader {
 public:
  PatchReader(std::string_view from, Report& report) : from_(from), report_(report) {}

  void read(std::string_view raw) {
    const std::string_view line = stripped(raw);
    read_codex(line);
    read_diff(line);
    previous_ = line;
  }

  [[nodiscard]] bool named_a_file() const { return names_ > 0; }

 private:
  static constexpr std::size_t max_names = 2 * Report::max_findings;

  void touch(Kind kind, std::string_view path) {
    if (++names_ > max_names) return report_.add_unread("the patch names too many files to inspect; split it");
    if (path.empty() || path.starts_with('"')) return report_.add_opaque("a patch", "a file's name is empty or quoted");
    report_.add_path(kind, {.text = path, .from = from_}, "patch");
  }

  void read_codex(std::string_view line) {
    using enum PatchHeader::Verb;
    const auto header = PatchHeader::in(line);
    if (!header) return;
    if (ends_in_wide_space(header->path)) report_.add_opaque("a patch", "a file's name ends in a space");
    if (header->verb == update) updating_ = header->path;
    if (header->verb == move_to) touch(Kind::remove, updating_);
    touch(header->verb == remove ? Kind::remove : Kind::write, header->path);
  }

  static bool ends_in_wide_space(std::string_view name) {
    static constexpr std::array<std::string_view, 5> spaces{"\u0085", "\u00a0", "\u1680", "\u205f", "\u3000"};
    const bool general_punctuation = name.size() >= 3 && name.substr(name.size() - 3).starts_with("\xe2\x80");
    return general_punctuation || std::ranges::any_of(spaces, [&](auto space) { return name.ends_with(space); });
  }

  // Without the time that may follow it, and git's `a/` or `b/`.
  static std::string_view diff_name(std::string_view header) {
    const std::string_view name = stripped(header.substr(0, header.find('\t')));
    return name.starts_with("a/") || name.starts_with("b/") ? name.substr(2) : name;
  }

  void read_diff(std::string_view line) {
    if (const auto new_side = after(line, "+++ ")) {
      const std::string_view written = diff_name(*new_side);
      const std::string_view old = diff_name(after(previous_, "--- ").value_or("/dev/null"));
      if (old != "/dev/null") touch(written == "/dev/null" ? Kind::remove : Kind::write, old);
      if (written != "/dev/null") touch(Kind::write, written);
    } else if (const auto both = after(line, "diff --git ")) {
      // A change of mode, or of a binary file, has no other header.
      const std::size_t second = both->find(" b/");
      touch(Kind::write, second == std::string_view::npos ? "" : both->substr(second + 3));
    } else if (line.ends_with(" 120000") && (line.starts_with("new ") || line.starts_with("index "))) {
      report_.add_opaque("a patch", "it makes or changes a symbolic link");
    } else if (line.starts_with("***************")) {
      report_.add_opaque("a patch", "it holds a context diff");
    }
    static constexpr std::array<std::pair<std::string_view, Kind>, 5> others{{{"rename from ", Kind::remove},
                                                                              {"rename to ", Kind::write},
                                                                              {"copy from ", Kind::read},
                                                                              {"copy to ", Kind::write},
                                                                              {"Index: ", Kind::write}}};
    for (const auto& [marker, kind] : others) {
      if (const auto name = after(line, marker)) touch(kind, *name);
    }
  }

  std::string_view from_;
  Report& report_;
  std::string_view previous_;
  std::string_view updating_;
  std::size_t names_ = 0;
};

}  // namespace

void inspect_patch(std::string_view patch, std::string_view from, Report& report) {
  PatchReader reader(from, report);
  while (!patch.empty()) {
    const std::string_view line = patch.substr(0, patch.find('\n'));
    reader.read(line);
    patch.remove_prefix(std::min(patch.size(), line.size() + 1));
  }
  if (!reader.named_a_file()) report.add_opaque("a patch", "it names no file in a known format");
}

}  // namespace sayso::inspect
