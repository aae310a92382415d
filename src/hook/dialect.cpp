#include "hook/dialect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

#include "base/text.hpp"
#include "inspect/patch_header.hpp"
#include "json/parse.hpp"

namespace sayso::hook {
namespace {

// The gate has its own, lower limit for arguments. This one leaves room for a tool's output.
constexpr std::size_t max_message_depth = 256;
constexpr std::size_t escape_size = 6;

std::unexpected<Error> not_a_message(const Dialect& dialect, std::string cause) {
  return invalid(std::move(cause), fmt::format("check that {} is what runs this hook", dialect.title));
}

Result<std::string> required_text(const Dialect& dialect, const json::Value& message, std::string_view key) {
  std::string text = text_of(message[key]);
  if (text.empty()) return not_a_message(dialect, fmt::format("the hook's input has no text in \"{}\"", key));
  return text;
}

// The top six bits of the \u escape at `at`, which tell the halves of a surrogate pair.
unsigned escape_class(std::string_view text, std::size_t at) {
  unsigned unit = 0;
  if (at + escape_size <= text.size() && text.substr(at, 2) == "\\u") {
    std::from_chars(&text[at + 2], std::to_address(text.begin()) + at + escape_size, unit, 16);
  }
  return unit & 0xFC00U;
}

std::string without_lone_surrogates(std::string text) {
  constexpr unsigned high = 0xD800;
  constexpr unsigned low = 0xDC00;
  for (std::size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
    const unsigned half = escape_class(text, at);
    if (half == high && escape_class(text, at + escape_size) == low) {
      at += escape_size;
    } else if (half == high || half == low) {
      text.replace(at, escape_size, "\\ufffd");
    }
  }
  return text;
}

void add_patched_files(std::string_view patch, std::vector<std::string>& files) {
  for (const auto line : std::views::split(patch, '\n')) {
    if (const auto header = inspect::PatchHeader::in({line.begin(), line.end()})) files.emplace_back(header->path);
  }
}

// Hosts pass a subagent's task, its report and a timer's wake-up through the same event as what the user types. Those
// that do not name the source wrap most such messages in a tag.
std::string user_words_in(const json::Value& message) {
  static constexpr std::array<std::string_view, 4> users{"user", "sdk", "interactive", "rpc"};
  std::string prompt = text_of(message["prompt"]);
  const json::Value& source = message["source"];
  const bool is_users = source.is_null() ? !prompt.starts_with('<') : std::ranges::count(users, text_of(source)) > 0;
  return is_users && message["agent_id"].is_null() ? prompt : "";
}

}  // namespace

const Tool* Dialect::tool(std::string_view tool_name) const {
  const auto found = std::ranges::find(tools, tool_name, &Tool::name);
  return found == tools.end() ? nullptr : &*found;
}

std::span<const Dialect> dialects() {
  static const std::array all{claude_code_dialect(), codex_dialect(), cursor_dialect(), gemini_dialect(), pi_dialect()};
  return all;
}

Result<const Dialect*> dialect_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Dialect& dialect : dialects()) {
    if (dialect.name == name) return &dialect;
    known.push_back(dialect.name);
  }
  return invalid(fmt::format("{} is not a coding agent that Sayso knows", in_quotes(name)), suggest(name, known));
}

Result<json::Value> parse_message(const Dialect& dialect, std::string_view text) {
  Result<json::Value> strict = json::parse(text, max_message_depth);
  if (strict) return strict;
  if (Result<json::Value> mended = json::parse(without_lone_surrogates(std::string(text)), max_message_depth)) {
    const Result<EventName> name = event_name_of(dialect, *mended);
    if (name && (name->stage == Stage::after || name->stage == Stage::prompt)) return mended;
  }
  return not_a_message(dialect, "the hook's input is refused: " + strict.error().cause);
}

Result<EventName> event_name_of(const Dialect& dialect, const json::Value& message) {
  const std::string name = SAYSO_TRY(required_text(dialect, message, "hook_event_name"));
  std::vector<std::string_view> known;
  for (const EventName& event : dialect.events) {
    if (event.name == name) return event;
    known.push_back(event.name);
  }
  return invalid(fmt::format("the hook for {} does not answer the event {}", dialect.title, in_quotes(name)),
                 fmt::format("install it only for {}", fmt::join(known, ", ")));
}

Result<Event> read_event(const Dialect& dialect, const json::Value& message) {
  const EventName name = SAYSO_TRY(event_name_of(dialect, message));
  Event event{.stage = name.stage,
              .use_id = text_of(message["tool_use_id"]),
              .cwd = text_of(message["cwd"]),
              .failed = name.failed};
  event.session = SAYSO_TRY(required_text(dialect, message, dialect.session_key));
  if (event.stage == Stage::prompt) {
    event.user_words = user_words_in(message);
    return event;
  }
  event.tool = SAYSO_TRY(required_text(dialect, message, "tool_name"));
  event.root = event.cwd;

  // Some hosts pass on an MCP tool's arguments as the text that the model wrote.
  json::Value input = message["tool_input"];
  if (input.if_string()) input = json::parse(input.as_string()).value_or(nullptr);
  if (!input.if_object()) return not_a_message(dialect, "the hook's input has no object in \"tool_input\"");
  event.args = std::move(*input.if_object());

  SAYSO_TRY(dialect.read(message, event));
  if (!event.cwd.starts_with('/') || !event.root.starts_with('/') || event.cwd.contains('\0')) {
    return not_a_message(dialect, "the hook's input has no absolute path in \"cwd\"");
  }
  if (const Tool* tool = dialect.tool(event.tool)) {
    for (const std::string_view key : tool->incidentals) {
      if (json::Value* value = event.args.find(key)) event.incidentals.set(key, std::move(*value));
      event.args.erase(key);
    }
  }
  return event;
}

const json::Value& output_in(const json::Value& message) {
  const json::Value& response = message[message["tool_output"].is_null() ? "tool_response" : "tool_output"];
  if (response.is_null()) return message[message["error"].is_null() ? "error_message" : "error"];
  return response["llmContent"].is_null() ? response : response["llmContent"];
}

json::Value result_in(const json::Value& message) {
  const json::Value& output = output_in(message);
  // Claude Code takes an MCP tool's content out of its envelope.
  if (output.if_array() && text_of(message["tool_name"]).starts_with("mcp__")) return json::Object{{"content", output}};
  return output;
}

std::optional<json::Object> input_for_edit(const Dialect& dialect, const Event& event, const json::Object& edited) {
  const bool drops =
      std::ranges::any_of(event.args, [&](const json::Member& arg) { return !edited.contains(arg.key); });
  if (dialect.edits == Edits::ignored || (dialect.edits == Edits::merge && drops)) return std::nullopt;
  json::Object input = event.incidentals;
  input.merge(edited);
  return input;
}

std::vector<std::string> changed_files(const Dialect& dialect, std::string_view tool, const json::Object& args) {
  std::vector<std::string> files;
  const Tool* known = dialect.tool(tool);
  if (!known) return files;
  for (const std::string_view key : known->changes) {
    if (const json::Value* path = args.find(key)) files.push_back(text_of(*path));
  }
  if (const json::Value* patch = known->patch.empty() ? nullptr : args.find(known->patch)) {
    add_patched_files(text_of(*patch), files);
  }
  std::erase(files, "");
  return files;
}

json::Object warning_output(const Response& response) {
  if (response.warning.empty()) return {};
  return {{"systemMessage", response.warning}};
}

json::Object screening_output(const Response& response, std::string_view after) {
  json::Object output = warning_output(response);
  if (!response.withheld.empty()) output.merge({{"decision", "block"}, {"reason", response.withheld}});
  json::Object specific;
  if (!response.notice.empty()) specific.set("additionalContext", response.notice);
  if (response.replacement) specific.set("updatedToolOutput", *response.replacement);
  if (specific.empty()) return output;
  specific.set("hookEventName", after);
  output.set("hookSpecificOutput", std::move(specific));
  return output;
}

}  // namespace sayso::hook
