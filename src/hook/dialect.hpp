// What each coding agent says to its hooks, and what it must be told. Nothing here reads a file or a clock.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.hpp"
#include "json/value.hpp"

namespace sayso::hook {

enum class Stage {
  prompt,      // The host is about to give the model a message.
  before,      // The host is about to run a tool.
  permission,  // The host is about to ask its user about a call that has passed `before`.
  after,
};

// One message from a host.
struct Event {
  Stage stage = Stage::before;
  std::string session;
  std::string tool;
  std::string use_id;  // The host's name for this try. Some hosts have none.
  std::string cwd;
  std::string root;  // The folder that the user opened. Unlike `cwd`, the model never chooses it.
  json::Object args;
  json::Object incidentals;  // The rest of the tool's input: see `Tool::incidentals`.
  bool can_ask = false;      // Whether a person would see the host's own prompt.
  bool failed = false;
  std::string user_words;  // Of a prompt. Empty where a program or a model wrote it.
};

enum class Ruling {
  deny,
  pass,     // The host's own rules decide.
  approve,  // A person said yes, so the host need not ask.
  ask,      // The host must ask its user.
};

struct Response {
  Ruling ruling = Ruling::deny;
  std::string reason;
  std::optional<json::Object> input;       // To run in place of the model's.
  std::string notice;                      // For the model, beside a call or its output.
  std::optional<json::Value> replacement;  // For the model to read in place of a prompt or an output.
  bool is_about_failure = false;           // Some hosts want the event's name repeated.
  std::string withheld;                    // If not empty, why the model must read neither.
  std::string warning;                     // For the user, whatever the ruling.
};

// What is special about one of a host's built-in tools.
struct Tool {
  std::string_view name;
  // Input that is no part of the action: a model rewords it between tries, or the host fills it in afterwards.
  std::vector<std::string_view> incidentals;
  // Arguments that name a file which the tool changes.
  std::vector<std::string_view> changes;
  // An argument that holds a patch in Codex's format.
  std::string_view patch;
};

// What a host does with the input that a hook hands back.
enum class Edits {
  replace,
  merge,    // It may keep an argument that was taken out.
  ignored,  // Some versions would run the model's input instead.
};

// What a host lets a hook do with a tool's output.
enum class Outputs { fixed, withheld, replaced };

struct EventName {
  std::string_view name;
  Stage stage;
  bool failed = false;
};

struct Dialect {
  std::string_view name;
  std::string_view title;
  std::string_view session_key = "session_id";
  std::vector<EventName> events;
  std::vector<Tool> tools;
  Edits edits = Edits::ignored;
  Outputs outputs = Outputs::fixed;
  bool failures_are_fixed = false;  // Whatever `outputs` says.
  bool rewrites_prompts = false;
  // Whether `Ruling::approve` takes effect only when it is repeated at `Stage::permission`.
  bool asks_separately = false;
  // Whether what the hook writes to standard error while it waits reaches the user.
  bool shows_progress = false;
  // Fills in what only this host's messages say.
  Result<> (*read)(const json::Value& message, Event& event);
  // The hook's output, where an empty object means none is needed.
  json::Object (*write)(Stage stage, const Response& response);

  [[nodiscard]] const Tool* tool(std::string_view tool_name) const;
};

[[nodiscard]] Dialect claude_code_dialect();
[[nodiscard]] Dialect codex_dialect();
[[nodiscard]] Dialect cursor_dialect();
[[nodiscard]] Dialect gemini_dialect();
[[nodiscard]] Dialect pi_dialect();

[[nodiscard]] std::span<const Dialect> dialects();
[[nodiscard]] Result<const Dialect*> dialect_named(std::string_view name);

// Strict for a call that has yet to run. Elsewhere, a host that cuts text short may leave half of a character.
[[nodiscard]] Result<json::Value> parse_message(const Dialect& dialect, std::string_view text);
[[nodiscard]] Result<EventName> event_name_of(const Dialect& dialect, const json::Value& message);
[[nodiscard]] Result<Event> read_event(const Dialect& dialect, const json::Value& message);

// The tool's output, or the error in its place, in a message after a call.
[[nodiscard]] const json::Value& output_in(const json::Value& message);
// The same in a form that the gate reads.
[[nodiscard]] json::Value result_in(const json::Value& message);

// The input that makes the host run exactly `edited`, if there is one.
[[nodiscard]] std::optional<json::Object> input_for_edit(const Dialect& dialect, const Event& event,
                                                         const json::Object& edited);

// The files that a call changes, as its arguments spell them.
[[nodiscard]] std::vector<std::string> changed_files(const Dialect& dialect, std::string_view tool,
                                                     const json::Object& args);

// For the dialects: an output that only warns the user, in the member that most hosts share.
[[nodiscard]] json::Object warning_output(const Response& response);
// For the dialects: the same, with what screening has to say at a prompt or after the event `after`.
[[nodiscard]] json::Object screening_output(const Response& response, std::string_view after);

}  // namespace sayso::hook
