#include "advice/past.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "approval/quorum.hpp"
#include "json/canonical.hpp"
#include "policy/opinion.hpp"

namespace sayso::advice {
namespace {

using approval::Request;
using approval::State;
using policy::Effect;

void add_need(Ruling& ruling, std::vector<std::string> roles) {
  std::ranges::sort(roles);
  policy::add_once(ruling.needs, fmt::format("{}", fmt::join(roles, " + ")));
}

// Closing a request leaves no mark of its having been approved but its votes.
bool reached_approval(const Request& request, const approval::People& people) {
  if (request.state == State::approved || request.is_spent() || !request.claimed_steps.empty()) return true;
  return request.state != State::pending && approval::has_quorum(request, people);
}

Answer answer_to(const Request& request, const approval::People& people) {
  if (request.judgement.needs.empty()) return Answer::not_asked;
  if (request.state == State::rejected) return Answer::rejected;
  if (request.claim && request.claim->at_host) return Answer::at_host;
  if (reached_approval(request, people)) {
    if (std::ranges::all_of(request.votes, &approval::Vote::is_lent)) return Answer::in_advance;
    return request.proposed_digest == request.action.digest() ? Answer::approved : Answer::edited;
  }
  if (request.state == State::pending) return Answer::waiting;
  return request.state == State::expired ? Answer::expired : Answer::withdrawn;
}

Ruling recorded_ruling(const Request& request, Answer answer) {
  const approval::Judgement& judgement = request.judgement;
  Ruling ruling{.effect = Effect::confirm, .rule = judgement.rule};
  if (judgement.shadow) {
    ruling = {.effect = judgement.shadow->effect, .rule = judgement.shadow->rule};
    for (const std::vector<std::string>& roles : judgement.shadow->needs) add_need(ruling, roles);
  } else if (answer == Answer::not_asked || (answer == Answer::in_advance && request.plan)) {
    ruling.effect = request.state == State::denied ? Effect::deny : Effect::allow;
  } else {
    for (const approval::Need& need : judgement.needs) add_need(ruling, need.chain.front().require);
  }
  return ruling;
}

void note_times(PastCall& call, const Request& request) {
  if (call.answer != Answer::approved && call.answer != Answer::edited && call.answer != Answer::rejected) return;
  Instant decided = request.created_at;
  for (const approval::Vote& vote : request.votes) decided = std::max(decided, vote.at);
  call.human_time = decided - request.created_at;
  if (request.claim) call.system_time = std::max(request.claim->at - decided, Duration::zero());
}

std::span<const Action> calls_in(const Action& action) {
  return action.is_plan() ? action.steps() : std::span(&action, 1);
}

json::Value millis_json(const std::optional<Duration>& time) { return time ? json::Value(time->count()) : nullptr; }

std::optional<Duration> optional_millis(const json::Value& value) {
  return value.is_null() ? std::nullopt : std::optional(Duration(value.as_int64()));
}

Action action_in(const json::Value& document) { return Action::from_canonical(json::canonical(document)); }

json::Object call_json(const PastCall& call) {
  json::Object shown{{"action", call.action.document()},
                     {"answer", answers.of(call.answer)},
                     {"at", format_instant(call.at)},
                     {"cautioned", call.cautioned},
                     {"human_ms", millis_json(call.human_time)},
                     {"id", call.id},
                     {"in_shadow", call.in_shadow},
                     {"ruling", call.ruling.to_json()},
                     {"secret", call.secrets},
                     {"state", approval::states.of(call.state)},
                     {"system_ms", millis_json(call.system_time)},
                     {"type", "call"}};
  if (const policy::Lineage& lineage = call.lineage; !lineage.ancestors.empty()) {
    shown.set("lineage", json::Object{{"ancestors", lineage.ancestors},
                                      {"ceilings", json::Array(lineage.ceilings.begin(), lineage.ceilings.end())}});
  }
  if (call.before_edit) shown.set("previous_action", call.before_edit->document());
  if (call.result) shown.set("result", *call.result);
  return shown;
}

policy::Lineage lineage_in(const json::Value& shown) {
  if (shown.is_null()) return {};
  policy::Lineage lineage{.ancestors = shown["ancestors"].as_strings()};
  for (const json::Value& ceiling : shown["ceilings"].as_array()) lineage.ceilings.push_back(ceiling.as_strings());
  return lineage;
}

PastCall call_in(const json::Value& shown, Instant at) {
  const json::Value& ruling = shown["ruling"];
  const json::Value* before_edit = shown.as_object().find("previous_action");
  const json::Value* result = shown.as_object().find("result");
  return {.id = shown["id"].as_string(),
          .at = at,
          .action = action_in(shown["action"]),
          .before_edit = before_edit != nullptr ? std::optional(action_in(*before_edit)) : std::nullopt,
          .lineage = lineage_in(shown["lineage"]),
          .secrets = shown["secret"].as_strings(),
          .ruling = {.effect = policy::effects.parse(ruling["effect"].as_string()).value(),
                     .rule = ruling["rule"].as_optional_string(),
                     .needs = ruling["needs"].as_strings()},
          .in_shadow = shown["in_shadow"].as_bool(),
          .cautioned = shown["cautioned"].as_bool(),
          .answer = answers.parse(shown["answer"].as_string()).value(),
          .state = approval::states.parse(shown["state"].as_string()).value(),
          .human_time = optional_millis(shown["human_ms"]),
          .system_time = optional_millis(shown["system_ms"]),
          .result = result != nullptr ? std::optional(*result) : std::nullopt};
}

}  // namespace

Ruling Ruling::of(const policy::Verdict& verdict, const policy::Policy& policy) {
  Ruling ruling{.effect = verdict.effect, .rule = verdict.rule};
  if (verdict.effect != Effect::confirm) return ruling;
  for (const std::string& name : verdict.approvals) add_need(ruling, policy.approvals.at(name).require);
  return ruling;
}

json::Object Ruling::to_json() const {
  return {{"effect", policy::effects.of(effect)}, {"needs", needs}, {"rule", rule}};
}

PastCall PastCall::of(const Request& request, const approval::People& people) {
  const Answer answer = answer_to(request, people);
  PastCall call{.id = request.id,
                .at = request.created_at,
                .action = request.action,
                .secrets = request.judgement.secrets,
                .ruling = recorded_ruling(request, answer),
                .in_shadow = request.judgement.shadow.has_value(),
                .cautioned = !request.judgement.cautions.empty(),
                .answer = answer,
                .state = request.state,
                .result = request.result};
  note_times(call, request);
  return call;
}

policy::Facts PastCall::lenient_facts() const {
  policy::Facts facts = policy::Facts::nothing_spent(at);
  facts.lineage = lineage;
  facts.without_shadow_rules = true;
  return facts;
}

bool PastCall::was_approved() const {
  return answer == Answer::approved || (answer == Answer::at_host && state == State::succeeded);
}

bool PastCall::went_ahead() const {
  if (answer == Answer::at_host) return state != State::unknown;
  if (!action.is_plan()) return state >= State::claimed;
  return answer == Answer::approved || answer == Answer::edited ||
         (answer == Answer::not_asked && state != State::denied);
}

std::vector<Action> PastCall::refused() const {
  const std::span<const Action> last = calls_in(action);
  std::vector<Action> calls;
  if (answer == Answer::rejected || (answer == Answer::at_host && state == State::unknown))
    calls.assign(last.begin(), last.end());
  for (const Action& first : before_edit ? calls_in(*before_edit) : std::span<const Action>()) {
    if (std::ranges::count(last, first.digest(), &Action::digest) == 0) calls.push_back(first);
  }
  return calls;
}

json::Object entry_json(const Entry& entry) {
  if (const auto* call = std::get_if<PastCall>(&entry)) return call_json(*call);
  const auto& input = std::get<PastInput>(entry);
  return {{"agent", input.agent},
          {"at", format_instant(input.at)},
          {"session", input.session},
          {"text", input.text},
          {"type", "input"}};
}

Result<Entry> read_entry(const json::Value& document) {
  try {
    const Instant at = SAYSO_TRY(parse_instant(document["at"].as_string()));
    if (document["type"] == "call") return call_in(document, at);
    return PastInput{at, document["agent"].as_string(), document["session"].as_string(), document["text"].as_string()};
  } catch (const std::exception&) {
    return fail(Code::unavailable, "the gate's history has an entry that this program cannot read",
                "use the same version of Sayso as the server");
  }
}

}  // namespace sayso::advice
