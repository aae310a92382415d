#include "hook/hook.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "base/text.hpp"
#include "files/files.hpp"
#include "hook/guard.hpp"
#include "hook/stages.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "world/hosts.hpp"

namespace sayso::hook {
namespace {

using namespace std::chrono_literals;

// A tool's output can be much larger than any call that the gate takes.
constexpr std::size_t max_message_bytes = std::size_t{64} << 20U;
// For the claim that follows a wait.
constexpr std::chrono::seconds grace = 8s;
// With `grace`, this stays under the 30 seconds after which a host gives up on the hook and lets the text through.
constexpr std::chrono::seconds screening_limit = 20s;

bool print(std::FILE* stream, std::string_view line) {
  const std::string bytes = std::string(line) + '\n';
  return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0;
}

// Cursor also runs the hooks that are installed for Claude Code, and sends them its own messages.
bool is_cursor_in_disguise(const Dialect& dialect, const json::Value& message) {
  return dialect.name == "claude-code" && message["cursor_version"].if_string() && !event_name_of(dialect, message);
}

// Standing aside lets the call through, so it takes an entry that Cursor is sure to run for this event and every tool.
// Cursor ignores the file if it is a link, or if any entry is malformed.
bool cursor_has_its_own_hook(std::string_view event) {
  const std::filesystem::path file = world::host_settings("cursor", environment("HOME").value_or("/"));
  if (std::error_code absent; is_symlink(file, absent)) return false;
  const json::Value settings = json::parse(read_file(file).value_or("")).value_or(nullptr);
  if (!settings["hooks"].if_object()) return false;
  bool found = false;
  for (const auto& [name, entries] : settings["hooks"].as_object()) {
    if (!entries.if_array()) return false;
    for (const json::Value& entry : entries.as_array()) {
      if (!entry["command"].if_string() && !entry["prompt"].if_string()) return false;
      found = found || (name == event && entry["matcher"].is_null() && world::runs_own_hook(text_of(entry["command"])));
    }
  }
  return found;
}

Result<Response> respond(const Dialect& dialect, const json::Value& message, const Options& options,
                         const Result<Settings>& settings, const Connect& connect) {
  const Event event = SAYSO_TRY(read_event(dialect, message));
  if (event.stage == Stage::permission) return at_permission(event);
  if (!settings) return std::unexpected(settings.error());
  const client::Agent agent(SAYSO_TRY(connect(*settings)), {.retries = {100ms, 400ms}});
  const auto if_cut_short = [&](const Response& response) {
    answer_on_crash_or_after(screening_limit, json::canonical(dialect.write(event.stage, response)));
  };
  if (event.stage == Stage::prompt) return at_prompt(agent, dialect, event, if_cut_short);
  if (event.stage == Stage::after) return after_call(agent, dialect, event, message, if_cut_short);
  return before_call(agent, dialect, event, options, [&](std::string_view progress) {
    if (dialect.shows_progress) print(stderr, progress);
  });
}

Response response_to_failure(Stage stage, const Error& error) {
  if (stage == Stage::before) return {.reason = could_not_check(error)};
  if (stage == Stage::permission) return {.ruling = Ruling::pass};
  if (stage == Stage::prompt)
    return {.warning = fmt::format("Sayso could not record your request: {}.", visible(error.message()))};
  return {.warning = could_not_record(error)};
}

// Fails where it cannot tell which form of answer the host expects.
Result<json::Object> answer(const Options& options, const Result<Settings>& settings, const Connect& connect) {
  const Dialect* dialect = SAYSO_TRY(dialect_named(options.host));
  const std::string text = SAYSO_TRY(read_file("-", max_message_bytes));
  const json::Value message = SAYSO_TRY(parse_message(*dialect, text));
  const bool disguised = is_cursor_in_disguise(*dialect, message);
  if (disguised) dialect = SAYSO_TRY(dialect_named("cursor"));
  const EventName event = SAYSO_TRY(event_name_of(*dialect, message));
  const Stage stage = event.stage;
  // Two hooks would ask for two approvals.
  if (disguised && cursor_has_its_own_hook(event.name)) return dialect->write(stage, {.ruling = Ruling::pass});

  if (stage == Stage::after || stage == Stage::prompt) warn_on_crash_or_after(grace);
  const Result<Response> response = respond(*dialect, message, options, settings, connect);
  return dialect->write(stage, response ? *response : response_to_failure(stage, response.error()));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): an exception aborts, and the guard turns that into a block.
int run(const Options& options, const Result<Settings>& settings, const Connect& connect) noexcept {
  block_on_crash_or_after(options.wait + grace);
  const Result<json::Object> output = answer(options, settings, connect);
  if (output && (output->empty() || print(stdout, json::canonical(*output)))) return 0;
  print(stderr, could_not_check(output ? file_error("write", "standard output").error() : output.error()));
  return blocking_status;
}

}  // namespace sayso::hook
