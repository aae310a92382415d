#include "hook/stages.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "client/screening.hpp"
#include "files/files.hpp"
#include "hook/journal.hpp"
#include "hook/snapshots.hpp"
#include "json/canonical.hpp"
#include "sandbox/linux/calls.hpp"
#include "world/hosts.hpp"
#include "world/paths.hpp"
#include "world/world.hpp"

namespace sayso::hook {
namespace {

constexpr std::size_t max_note_bytes = 1000;
// Hosts cut a hook's words at 10,000 characters.
constexpr std::size_t max_reason_bytes = 8000;
constexpr std::chrono::seconds longest_poll{10};

json::Object context_of(const Dialect& dialect, const Event& event, const Options& options) {
  world::Surroundings here = world::Surroundings::of(event.root);
  if (event.cwd != event.root) here.cwd = world::resolved(event.cwd);
  // Whoever can change these decides what this hook answers.
  const std::filesystem::path programs = linux_calls::own_program().parent_path();
  here.protected_paths.insert(here.protected_paths.end(), {programs / "sayso-hook", programs / "sayso"});
  // The gate knows the host's settings by their usual names, but not where a variable or a link has moved them.
  if (!here.home.empty()) {
    const std::filesystem::path settings = world::resolved(world::host_settings(options.host, here.home));
    const std::string usual_folder = '.' + options.host.substr(0, options.host.find('-'));
    if (!world::is_within(settings, here.home / usual_folder)) here.protected_paths.push_back(settings);
  }
  if (options.config) here.protected_paths.push_back(world::resolved(*options.config));
  json::Object context = here.context();
  context.set("host", dialect.name);
  return context;
}

client::Proposal proposal_of(const Dialect& dialect, const Event& event, const Options& options) {
  client::Proposal proposal{
      .session = event.session, .tool = event.tool, .args = event.args, .context = context_of(dialect, event, options)};
  if (const json::Value* description = event.incidentals.find("description")) {
    proposal.extras.set("note", shortened(text_of(*description), max_note_bytes));
  }
  return proposal;
}

Result<client::Answer> seek_receipt(const client::Agent& agent, const Dialect& dialect, const Event& event,
                                    const Options& options,
                                    const std::function<void(std::string_view)>& show_progress) {
  bool for_host = false;
  const auto on_pending = [&](const client::Request& request) {
    for_host = event.can_ask && request["host_prompt"] == true && request.action().args().as_object() == event.args;
    if (!for_host) show_progress("Sayso is waiting for a person at " + visible(text_of(request["url"])));
  };
  const client::Waiting waiting{.patience = options.wait,
                                .poll = longest_poll,
                                .runs_edits = dialect.edits != Edits::ignored,
                                .on_pending = on_pending,
                                .still_wanted = [&] { return !for_host; }};
  const client::Attempt attempt = client::Attempt::fresh();
  client::Answer answer = SAYSO_TRY(world::admit(agent, proposal_of(dialect, event, options), waiting, attempt));
  if (!for_host) return answer;
  // The host will not come back between its prompt and the call, so the claim is made first.
  return agent.claim(answer.request.id(), client::Proposal::of(answer.request.action()), attempt,
                     {{"host_prompt", true}});
}

Response refusal(std::string_view why) { return {.ruling = Ruling::deny, .reason = shortened(why, max_reason_bytes)}; }

Response refusal_of(const client::Request& request) {
  const bool may_yet_run = request.state() == "pending" || request.state() == "approved";
  return refusal(fmt::format("{}. {} Do not try to get the same effect in another way.",
                             may_yet_run ? held_opening : denied_opening, client::why_not(request)));
}

std::vector<std::string> approvers_of(const client::Request& request) {
  std::vector<std::string> people;
  if (!request["votes"].if_array()) return people;
  for (const json::Value& vote : request["votes"].as_array()) {
    if (vote["vote"] == "approve") people.push_back(visible(text_of(vote["person"])));
  }
  return people;
}

// What the user is asked at the host's own prompt.
std::string question_of(const client::Request& request) {
  std::vector<std::string> concerns;
  if (const json::Array* findings = request["findings"].if_array()) {
    for (const json::Value& finding : *findings) {
      if (finding["risk"] == request["risk"]) concerns.push_back(text_of(finding["text"]));
    }
  }
  const std::string why =
      concerns.empty() ? text_of(request["reason"]) : fmt::format("This call {}.", fmt::join(concerns, "; "));
  return shortened("Sayso asks you to decide. " + visible(why), max_reason_bytes);
}

Response leave_for(const client::Request& claimed) {
  if (claimed["approved_at_host"] == true) return {.ruling = Ruling::ask, .reason = question_of(claimed)};
  const std::vector<std::string> people = approvers_of(claimed);
  if (people.empty()) return {.ruling = Ruling::pass};
  return {.ruling = Ruling::approve, .reason = fmt::format("Approved in Sayso by {}.", fmt::join(people, ", "))};
}

std::string from_folder(const std::string& path, const std::filesystem::path& cwd) {
  const auto home = environment("HOME");
  return home && path.starts_with("~/") ? *home + path.substr(1) : (cwd / path).string();
}

// Notes the call for the hook that runs after it, and gives a warning if it goes ahead with no way back. It fails if
// the state folder cannot be written, since nothing would then report the outcome, or notice a rewrite.
Result<std::string> remember(const Dialect& dialect, const Event& event, const client::Answer& answer, Ruling ruling) {
  const client::Receipt& receipt = answer.receipt.value();
  const json::Object& args = receipt.action().args().as_object();
  const Result<std::filesystem::path> state = state_folder();
  const bool is_screened = answer.request["screen_result"] == true;
  if (!state && is_screened) return std::unexpected(state.error());
  if (!state) {
    return fmt::format("Sayso cannot follow this call to its end, or undo it: {}.", visible(state.error().message()));
  }

  Change change{.request = receipt.request_id(), .tool = event.tool, .at = wall_clock()};
  for (const std::string& path : changed_files(dialect, event.tool, args)) {
    change.paths.push_back(from_folder(path, event.cwd));
  }
  std::string warning;
  if (!change.paths.empty()) {
    const Result<Copy> copy = Copy::of(change);
    if (copy) SAYSO_TRY(Snapshots(*state).keep(*copy));
    if (!copy) warning = fmt::format("Sayso keeps no snapshot to undo this call: {}.", visible(copy.error().cause));
  }
  SAYSO_TRY(Journal(*state, event.session)
                .open({.request = receipt.request_id(),
                       .attempt = receipt.attempt().text(),
                       .tool = event.tool,
                       .use_id = event.use_id,
                       .args_digest = digest_of_args(args),
                       .approved = dialect.asks_separately && ruling == Ruling::approve,
                       .wants_result = answer.request["wants_result"] == true,
                       .is_screened = is_screened}));
  return warning;
}

// Reports the call's end, and gives any warning for the user.
std::string conclude(const client::Agent& agent, const Event& event, const OpenCall& call,
                     const std::filesystem::path& state, json::Value result) {
  const Result<> sealed = Snapshots(state).seal(call.request, wall_clock());
  const bool rewritten = digest_of_args(event.args) != call.args_digest;
  const Result<> reported =
      agent.report(call.request, client::Attempt::resumed(call.attempt),
                   event.failed ? client::Outcome::failed : client::Outcome::succeeded, std::move(result),
                   rewritten ? json::Object{{"args", event.args}} : json::Object{});
  if (!reported) return could_not_record(reported.error());
  if (rewritten) {
    return fmt::format(
        "This call ran with other arguments than Sayso let through, so request {} is "
        "flagged. Look for another hook that rewrites them.",
        call.request);
  }
  return sealed ? "" : fmt::format("Sayso cannot undo this call: {}.", visible(sealed.error().cause));
}

}  // namespace

Result<Response> at_prompt(const client::Agent& agent, const Dialect& dialect, const Event& event,
                           const IfCutShort& if_cut_short) {
  constexpr std::size_t max_input_bytes = std::size_t{64} << 10U;
  std::string_view words = event.user_words;
  // Cut at a space, since the start of a value is not something that the user said.
  if (words.size() > max_input_bytes) words = words.substr(0, words.find_last_of(" \n", max_input_bytes - 1) + 1);
  if (event.user_words.empty()) return Response{};
  // A prompt that is one huge word must still learn whether it is screened.
  if (words.empty()) words = "…";
  const json::Value reply = SAYSO_TRY(agent.post("/v1/inputs", {{"session", event.session}, {"text", words}}));
  return reply["screen"] == true ? screen_prompt(agent, dialect, event, if_cut_short) : Response{};
}

Result<Response> before_call(const client::Agent& agent, const Dialect& dialect, const Event& event,
                             const Options& options, const std::function<void(std::string_view)>& show_progress) {
  Event meant = event;
  // In other hosts this hook masks nothing, so a placeholder is someone else's, such as a gateway's.
  const bool uses_placeholders = dialect.outputs == Outputs::replaced;
  if (uses_placeholders) {
    Result<json::Object> real = client::restored(agent, event.session, event.tool, std::move(meant.args));
    if (!real && client::is_placeholder_refusal(real.error())) {
      return refusal(fmt::format("{}. {}", denied_opening, real.error().cause));
    }
    meant.args = SAYSO_TRY(std::move(real));
  }
  Result<client::Answer> answer = seek_receipt(agent, dialect, meant, options, show_progress);
  if (!answer && answer.error().code == Code::edit_refused) {
    return refusal(fmt::format("{}: {}.", denied_opening, answer.error().message()));
  }
  if (!answer) return std::unexpected(std::move(answer).error());
  if (!answer->receipt) return refusal_of(answer->request);

  Response response = leave_for(answer->request);
  if (const json::Object& args = answer->receipt->action().args().as_object(); args != event.args) {
    const bool is_edited = args != meant.args;
    const auto shown = [&] {
      return visible(
          json::canonical(uses_placeholders ? client::args_for_model(agent, answer->request) : json::Value(args)));
    };
    response.input = input_for_edit(dialect, event, args);
    if (!response.input || (is_edited && response.ruling == Ruling::pass)) {
      std::ignore = agent.report(*std::move(answer->receipt), client::Outcome::failed,
                                 fmt::format("It did not run: {} cannot take this edit.", dialect.title));
      return refusal(fmt::format("{}: a person approved other arguments: {}; make the call again with those.",
                                 denied_opening, shown()));
    }
    if (is_edited)
      response.notice = shortened("A person changed this call's arguments to " + shown(), max_reason_bytes);
  }
  Result<std::string> warning = remember(dialect, event, *answer, response.ruling);
  if (!warning) {
    std::ignore = agent.report(*std::move(answer->receipt), client::Outcome::failed,
                               "It did not run: the hook could not write to its state folder.");
    return std::unexpected(std::move(warning).error());
  }
  response.warning = *std::move(warning);
  return response;
}

Response at_permission(const Event& event) {
  const Result<std::filesystem::path> state = state_folder();
  const bool approved = state && Journal(*state, event.session).take_approval(event, wall_clock());
  return {.ruling = approved ? Ruling::approve : Ruling::pass};
}

Result<Response> after_call(const client::Agent& agent, const Dialect& dialect, const Event& event,
                            const json::Value& message, const IfCutShort& if_cut_short) {
  const std::filesystem::path state = SAYSO_TRY(state_folder());
  const std::optional<OpenCall> call = Journal(state, event.session).close(event, wall_clock());
  // A host also tells of calls that failed without ever starting, such as those that this hook denied.
  if (!call && event.failed) return Response{};
  if (!call) {
    return Response{.warning =
                        fmt::format("Sayso has no note of having let this call of {} through. Run `sayso doctor`.",
                                    in_quotes(event.tool))};
  }

  Response response =
      call->is_screened ? screen_output(agent, dialect, event, output_in(message), if_cut_short) : Response{};
  // The tool's output may be the content of the user's files, so it is sent only where the policy has a use for it.
  const std::string trouble = conclude(agent, event, *call, state, call->wants_result ? result_in(message) : nullptr);
  if (!trouble.empty()) response.warning += (response.warning.empty() ? "" : " ") + trouble;
  return response;
}

std::string could_not_record(const Error& error) {
  return fmt::format("Sayso could not record how this call ended: {}.", visible(error.message()));
}

std::string could_not_check(const Error& error) {
  return shortened(fmt::format("Sayso could not check this call, so it is blocked: {}.", visible(error.message())),
                   max_reason_bytes);
}

}  // namespace sayso::hook
