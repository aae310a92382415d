#include "gate/requests.hpp"

#include <fmt/format.h>

#include "approval/quorum.hpp"
#include "base/text.hpp"
#include "gate/child_sessions.hpp"
#include "gate/grants.hpp"
#include "gate/inputs.hpp"
#include "gate/keys.hpp"
#include "gate/look.hpp"
#include "gate/provenance.hpp"
#include "gate/screening.hpp"
#include "json/canonical.hpp"
#include "store/agent_events.hpp"
#include "store/budgets.hpp"

namespace sayso::gate {
namespace {

using approval::Request;
using approval::State;
using policy::Effect;
using store::Link;

constexpr std::int64_t deadlines_per_sweep = 200;
constexpr std::int64_t waiting_per_grant = 100;

std::unexpected<Error> no_such_request(std::string_view id) {
  return fail(Code::not_found, fmt::format("there is no request {}", in_quotes(id)),
              "use the id that the proposal returned");
}

// To an agent, another's request does not exist.
bool is_hidden(const Request& request, const approval::Principal& who) {
  return who.kind == approval::Kind::agent && !approval::can_see(request, who);
}

json::Object refusal(std::string_view operation, Code code) {
  return {{"code", name_of(code)}, {"operation", operation}};
}

View conclude(Work& work, Case& held, bool carries_receipt = false) {
  work.save(held);
  if (work.caller.kind == approval::Kind::agent) mask_comments(work, held.request);
  auto input = work.caller.kind == approval::Kind::agent ? std::nullopt : input_for(work, held.request);
  const bool is_erased = held.request.action.is_erased();
  return {.request = std::move(held.request),
          .config = work.config,
          .carries_receipt = carries_receipt,
          .input = std::move(input),
          .is_erased = is_erased};
}

// Gives an open request its second look, and returns what that saw.
std::optional<approval::Look> look_again(Work& work, Case& held) {
  if (!held.request.is_open()) return std::nullopt;
  approval::Look look = look_at(work, held.request);
  if (approval::second_look(held, look)) approval::approve_on_quorum(held, look.people);
  return look;
}

// After a change of policy, other people may be needed, and they must be able to find the request.
void refresh_if_stale(Work& work, Case& held) {
  if (held.request.state == State::pending && held.request.policy != work.config->policy().digest)
    look_again(work, held);
}

// What the caller took the request to be. A refusal's event names it, if it is not so.
struct Offer {
  std::optional<Digest> digest;
  std::optional<Action> action;
};

// Runs a command on the request. A refusal is logged, and whatever was learnt on the way to it is kept.
template <class Command>
Result<View> act_on(Work& work, std::string_view id, std::string_view operation, Command command,
                    const Offer& offer = {}) {
  auto held = work.open(id);
  if (!held) return no_such_request(id);
  const Result<> done = is_hidden(held->request, work.caller) ? no_such_request(id) : command(*held);
  if (done) return conclude(work, *held);
  approval::Event& event = held->note("refused", work.caller, refusal(operation, done.error().code));
  if (offer.digest && offer.digest != held->request.action.digest()) {
    event.fields.set("offered_digest", offer.digest->text());
    if (offer.action) event.payload = json::Object{{"offered_action", offer.action->document()}};
  }
  work.save(*held);
  return std::unexpected(done.error());
}

// A vote or an edit comes after the second look, but before any approval that the look makes possible.
template <class Command>
Result<View> decide(Work& work, std::string_view id, std::string_view operation, const Digest& shown, Command command) {
  const auto after_second_look = [&](Case& held) {
    const bool votes_suffice = held.request.is_open() && approval::second_look(held, look_at(work, held.request));
    const Result<> done = command(held);
    if (votes_suffice) approval::approve_on_quorum(held, work.config->people);
    return done;
  };
  return act_on(work, id, operation, after_second_look, {.digest = shown});
}

Result<> apply_edit(Work& work, approval::Change& change, const approval::Edit& wanted) {
  return approval::edit(change, work.caller, wanted, [&](const Action& edited) {
    return look_at(work, edited, {}, change.request.judgement.masked);
  });
}

Result<> check_not_frozen(const Work& work, const Request& request) {
  const auto frozen = work.config->freeze_on(request.action);
  if (!frozen) return {};
  auto failure = fail(Code::not_approved, fmt::format("a freeze stops this call ({})", *frozen),
                      "do not run the tool; try again once an admin has thawed it");
  failure.error().fields = {{"frozen", *frozen}, {"state", std::string(approval::states.of(request.state))}};
  return failure;
}

// An approval must not be spent on a receipt that nobody would accept.
Result<> check_can_sign(const Work& work) { return check_not_revoked(*work.config, work.settings.receipt_key); }

// Success means that the attempt may have a receipt. `look` is absent where the request was not open.
Result<> spend(Work& work, Case& held, const Digest& action, const Digest& attempt,
               const std::optional<approval::Look>& look, approval::Consent consent = approval::Consent::votes) {
  if (approval::holds_receipt(held, action, attempt)) return check_not_frozen(work, held.request);
  SAYSO_TRY(approval::check_claimable(held.request, action, consent));
  SAYSO_TRY(check_not_frozen(work, held.request));
  SAYSO_TRY(approval::claim(held, work.caller, action, attempt, look.value(), consent));
  for (const policy::Charge& charge : look->verdict.charges) store::add_charge(work.transaction, charge, work.now);
  remember_claim(work, held.request, look->verdict);
  spend_grants(work, held.request);
  if (look->plan) {
    work.save(held);  // So that the log has the claim before the step that it spends.
    Case plan = work.open(look->plan->id).value();
    approval::spend_step(plan, work.caller, held.request);
    work.save(plan);
  }
  return {};
}

bool still_links(const Work& work, const Request& request, Link link, const approval::Proposal& proposal) {
  if (!request.answers_to(proposal.action.digest())) return false;
  switch (link) {
    case Link::attempt:
      return request.claim && request.claim->attempt == proposal.attempt;
    case Link::call:
      return proposal.call_id && request.call_id == proposal.call_id;
    case Link::open:
      return !proposal.call_id && request.is_open();
    case Link::rejected:
      return work.now < request.since + work.config->policy().rejection_holds;
    case Link::none:
    case Link::plan:
    case Link::call_key:
      break;
  }
  return false;
}

std::optional<Case> find_earlier(Work& work, const approval::Proposal& proposal, std::span<const store::Lead> leads) {
  for (const Link link : {Link::attempt, Link::call, Link::open, Link::rejected}) {
    std::optional<Case> by_edit;
    for (const store::Lead& lead : leads) {
      if (lead.link != link) continue;
      Case held = work.open(lead.request_id).value();
      work.save(held);
      if (!still_links(work, held.request, link, proposal)) continue;
      // Another request may have been edited into this action. The one that began as it keeps its proposer.
      if (held.request.proposed_digest == proposal.action.digest()) return held;
      if (!by_edit) by_edit = std::move(held);
    }
    if (by_edit) return by_edit;
  }
  return std::nullopt;
}

// Such a request answers for its call under any other surroundings too.
bool settles_its_call(const Request& request) {
  return request.is_spent() || request.state == State::rejected || request.state == State::denied;
}

// Of an exclusive call's requests, at most one is open or has settled it. That one, or else the newest.
std::optional<Case> latest_of_call(Work& work, const approval::Proposal& proposal) {
  if (!proposal.call_key) return std::nullopt;
  work.lock("call", proposal.call_key->bytes());
  std::optional<Case> latest;
  for (const store::Lead& lead : store::find_call_leads(work.transaction, *proposal.call_key)) {
    Case held = work.open(lead.request_id).value();
    work.save(held);
    if (held.request.call_key != proposal.call_key) continue;
    if (held.request.is_open() || settles_its_call(held.request)) return held;
    latest = std::move(held);
  }
  return latest;
}

// While a freeze holds, nothing new is let in. Open requests keep their votes, and only cannot be claimed.
approval::Look first_look(Work& work, const Action& action, std::span<const store::Lead> leads) {
  approval::Look look = look_at(work, action, leads);
  if (auto frozen = work.config->freeze_on(action)) {
    look.verdict = {.effect = Effect::deny,
                    .risk = look.verdict.risk,
                    .reason = *std::move(frozen),
                    .findings = look.verdict.findings};
  }
  return look;
}

// A request may be rejected or claimed while it is being found, and is then to be found by another key.
std::vector<store::Lead> steady_leads(Work& work, const approval::Proposal& proposal) {
  work.lock("action", proposal.action.digest().bytes());
  std::vector<store::Lead> leads = store::find_leads(work.transaction, proposal);
  if (leads.empty() || !work.transaction.dialect().has_many_writers) return leads;
  for (const store::Lead& lead : leads) work.lock("request", lead.request_id);
  return store::find_leads(work.transaction, proposal);
}

Result<> check_room(Work& work) {
  const auto limit = static_cast<std::int64_t>(work.settings.max_pending);
  work.lock("pending", work.caller.name);
  if (store::count_pending(work.transaction, work.caller.name, limit) < limit) return {};
  work.log("refused", refusal("propose", Code::too_many_requests));
  return fail(Code::too_many_requests, fmt::format("this agent already has {} pending requests", limit),
              "wait for people to decide some, cancel those no longer needed, or raise the server's --max-pending");
}

View answer_proposal(Work& work, Case& held, const approval::Proposal& proposal,
                     const std::optional<approval::Look>& look) {
  if (proposal.checkpoint && held.request.state == State::pending)
    store::set_run_checkpoint(work.transaction, held.request.id, proposal.checkpoint);
  View view = conclude(
      work, held, proposal.attempt && spend(work, held, proposal.action.digest(), *proposal.attempt, look).has_value());
  // The proposer has just sent it, and would otherwise take the empty arguments for an edit.
  if (view.is_erased && view.request.action.digest() == proposal.action.digest()) view.request.action = proposal.action;
  return view;
}

// A confirm that lent votes would meet reads as an allow.
policy::Verdict forecast(Work& work, const Action& action, approval::Look look) {
  if (look.verdict.effect != Effect::confirm || (!look.plan && look.grants.empty())) return std::move(look.verdict);
  const Request trial = approval::open_request("", {.action = action}, work.caller, look, work.now).request;
  if (trial.state == State::approved) {
    look.verdict.effect = Effect::allow;
    look.verdict.reason = approval::grants_behind(trial).empty() ? "This call is the next step of an approved plan."
                                                                 : "A grant covers this call.";
  }
  return std::move(look.verdict);
}

// Those of the grant's own session come first, then those of its family.
std::vector<std::string> waiting_near(Work& work, const approval::Grant& grant) {
  store::RequestFilter filter{
      .state = State::pending, .agent = grant.agent, .session = grant.session, .tool = grant.tool};
  std::vector<std::string> ids = store::find_request_ids(work.transaction, filter, waiting_per_grant);
  if (!grant.session) return ids;
  filter.session.reset();
  for (std::string& id : store::find_request_ids(work.transaction, filter, waiting_per_grant)) {
    const Action action = store::find_request(work.transaction, id).value().action;
    if (action.session() != *grant.session && root_session(work, action) == grant.root_session)
      ids.push_back(std::move(id));
  }
  return ids;
}

// Otherwise they would wait until their agent asked again.
void offer_to_waiting(Work& work, const approval::Grant& grant) {
  std::int64_t left = grant.count.value_or(waiting_per_grant);
  for (const std::string& id : waiting_near(work, grant)) {
    if (left == 0) return;
    Case held = work.open(id).value();
    look_again(work, held);
    if (held.request.state == State::approved) --left;
    work.save(held);
  }
}

}  // namespace

std::size_t View::bytes() const {
  return request.action.canonical().size() + (request.result ? json::canonical(*request.result).size() : 0) +
         (request.note ? request.note->size() : 0) + (input ? input->text.size() : 0);
}

Result<policy::Verdict> check(Work& work, const Action& action) {
  return forecast(work, action, first_look(work, action, store::find_plan_leads(work.transaction, action)));
}

policy::Verdict check_without_grants(Work& work, const Action& action) {
  approval::Look look = first_look(work, action, store::find_plan_leads(work.transaction, action));
  look.grants.clear();
  return forecast(work, action, std::move(look));
}

policy::Verdict check_unaided(Work& work, const Action& action) { return first_look(work, action, {}).verdict; }

Result<View> propose(Work& work, const approval::Proposal& proposal) {
  if (proposal.attempt) SAYSO_TRY(check_can_sign(work));
  std::vector<store::Lead> leads = steady_leads(work, proposal);
  std::optional<Case> replaced = latest_of_call(work, proposal);
  if (replaced && replaced->request.answers_to(proposal.action.digest())) {
    return answer_proposal(work, *replaced, proposal, look_again(work, *replaced));
  }
  if (replaced && settles_its_call(replaced->request)) return conclude(work, *replaced);
  // Any request of this call for this very action has itself been replaced.
  if (replaced) std::erase_if(leads, [](const store::Lead& lead) { return lead.link == Link::call; });

  if (auto earlier = find_earlier(work, proposal, leads)) {
    if (earlier->request.state == State::rejected &&
        (!proposal.call_id || earlier->request.call_id != proposal.call_id)) {
      earlier->note("refused", work.caller, refusal("propose", Code::not_approved));
    }
    return answer_proposal(work, *earlier, proposal, look_again(work, *earlier));
  }

  const std::optional look = first_look(work, proposal.action, leads);
  const auto asked = replaced ? replaced->request.judgement.needs : std::vector<approval::Need>();
  Case held{approval::open_request(work.new_id(), proposal, work.caller, *look, work.now, asked), {}};
  if (held.request.state == State::pending) SAYSO_TRY(check_room(work));
  if (replaced && replaced->request.is_open()) {
    SAYSO_TRY(approval::cancel(*replaced, work.caller));
    work.save(*replaced);
  }
  return answer_proposal(work, held, proposal, look);
}

std::optional<View> read_any(Work& work, std::string_view id) {
  auto held = work.open(id);
  if (!held) return std::nullopt;
  refresh_if_stale(work, *held);
  return conclude(work, *held);
}

Result<View> read(Work& work, std::string_view id) {
  auto view = read_any(work, id);
  if (!view || is_hidden(view->request, work.caller)) return no_such_request(id);
  if (approval::can_see(view->request, work.caller)) return *std::move(view);
  return fail(Code::not_eligible, fmt::format("{} may not see this request", in_quotes(work.caller.name)),
              "ask somebody who can vote on it, an auditor or an admin");
}

Result<View> vote(Work& work, std::string_view id, const approval::Ballot& ballot) {
  std::optional<approval::Grant> grant;
  View view = SAYSO_TRY(decide(work, id, "vote", ballot.digest, [&](Case& held) -> Result<> {
    // Terms that are refused leave no vote behind. The vote itself reports its own faults first.
    const Request& request = held.request;
    if (ballot.grant && request.state == State::pending && approval::can_vote(request, work.caller) &&
        ballot.digest == request.action.digest()) {
      grant = SAYSO_TRY(prepare_grant(work, request, *ballot.grant));
    }
    const auto input = input_for(work, request);
    SAYSO_TRY(approval::vote(held, work.caller, ballot, work.config->people,
                             input ? std::optional(input->digest) : std::nullopt));
    if (grant && !issue_grant(work, held, *grant)) grant.reset();
    return {};
  }));
  if (grant) offer_to_waiting(work, *grant);
  return view;
}

Result<View> answer(Work& work, std::string_view id, const approval::Answer& given) {
  return decide(work, id, "answer", given.digest,
                [&](Case& held) { return approval::answer(held, work.caller, given); });
}

Result<View> edit(Work& work, std::string_view id, const approval::Edit& wanted) {
  return decide(work, id, "edit", wanted.digest, [&](Case& held) { return apply_edit(work, held, wanted); });
}

Result<View> preview_edit(Work& work, std::string_view id, const approval::Edit& wanted) {
  View view = SAYSO_TRY(read(work, id));
  approval::Change draft{.request = std::move(view.request), .now = work.now};
  SAYSO_TRY(apply_edit(work, draft, wanted));
  view.request = std::move(draft.request);
  return view;
}

Result<View> cancel(Work& work, std::string_view id) {
  return act_on(work, id, "cancel", [&](Case& held) {
    if (work.caller.kind == approval::Kind::person && !approval::can_or_could_vote(held.request, work.caller))
      refresh_if_stale(work, held);
    return approval::cancel(held, work.caller);
  });
}

Result<View> lift(Work& work, std::string_view id) {
  return act_on(work, id, "lift", [&](Case& held) { return approval::lift(held, work.caller); });
}

Result<View> claim(Work& work, std::string_view id, const Action& action, const Digest& attempt,
                   approval::Consent consent) {
  SAYSO_TRY(check_can_sign(work));
  View view = SAYSO_TRY(
      act_on(work, id, "claim",
             [&](Case& held) { return spend(work, held, action.digest(), attempt, look_again(work, held), consent); },
             {.digest = action.digest(), .action = action}));
  view.carries_receipt = true;
  return view;
}

Result<View> report(Work& work, std::string_view id, const approval::Outcome& outcome) {
  return act_on(work, id, "outcome", [&](Case& held) -> Result<> {
    const State before = held.request.state;
    SAYSO_TRY(approval::report(held, work.caller, outcome));
    const Request& request = held.request;
    if (request.state == before) return {};
    const Origin origin{request.action.session(), policy::Author::tool, request.action.tool()};
    // A flagged result vouches for nothing.
    const bool is_flagged = request.result && flag_if_injected(work, origin, *request.result);
    if (!is_flagged && request.state != State::unknown) remember_outcome(work, request);
    return {};
  });
}

Result<View> resolve(Work& work, std::string_view id, const approval::Resolution& resolution) {
  return act_on(work, id, "resolve", [&](Case& held) { return approval::resolve(held, work.caller, resolution); });
}

Result<> log_refusal(Work& work, std::string_view operation, Code code, std::string_view id) {
  if (auto held = work.open(id)) {
    held->note("refused", work.caller, refusal(operation, code));
    work.save(*held);
  } else {
    work.log("refused", refusal(operation, code));
  }
  return {};
}

Result<bool> sweep_deadlines(Work& work) {
  const auto overdue = store::find_overdue(work.transaction, work.now, deadlines_per_sweep);
  if (overdue.empty() || !work.can_write()) return false;
  for (const std::string& id : overdue) {
    Case held = work.open(id).value();
    work.save(held);
  }
  return std::ssize(overdue) == deadlines_per_sweep;
}

}  // namespace sayso::gate
