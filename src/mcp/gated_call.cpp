#include "mcp/gated_call.hpp"

#include <fmt/format.h>

#include <tuple>
#include <utility>

#include "base/clock.hpp"
#include "client/screening.hpp"
#include "json/canonical.hpp"
#include "mcp/invocation.hpp"
#include "mcp/ledger.hpp"
#include "mcp/plan_tool.hpp"
#include "mcp/screened.hpp"
#include "mcp/wording.hpp"

namespace sayso::mcp {
namespace {

using client::Outcome;
using client::Request;

// How soon a held call notices that its client has gone. Nothing is claimed without looking.
constexpr Duration hold_poll = std::chrono::seconds(1);
constexpr Duration ledger_poll{20};
constexpr Duration owed_for = std::chrono::hours(24);
// A read is harmless to repeat, and its result goes stale.
constexpr Duration read_owed_for = std::chrono::minutes(2);

json::Object args_of(std::string_view method, const json::Object& params) {
  if (method == "resources/read") return {{"uri", member(params, "uri")}};
  const json::Object& arguments = members_of(member(params, "arguments"));
  if (method == "tools/call") return arguments;
  return {{"arguments", arguments}, {"name", member(params, "name")}};
}

// Built from the claimed action. Of the client's own message only `_meta` goes on.
json::Object params_of(const Job& job, const Target& target, const Action& claimed) {
  json::Object params;
  if (job.method() == "resources/read") {
    params.set("uri", claimed.args()["uri"]);
  } else {
    params.set("name", target.own_name);
    params.set("arguments", job.method() == "tools/call" ? claimed.args() : claimed.args()["arguments"]);
  }
  if (const json::Value& inputs = claimed.context()["input_responses"]; !inputs.is_null()) {
    params.set("inputResponses", inputs);
  }
  if (const json::Value& meta = member(job.params(), "_meta"); meta.if_object()) params.set("_meta", meta);
  return params;
}

// Equal for a call and its retry. Two gateways may give different servers one name, so their places count too.
Digest call_key(const Job& job, const Options& options) {
  json::Array parts{job.method(), member(job.params(), "name"), args_of(job.method(), job.params()), options.session};
  for (const ServerSettings& server : options.servers) {
    const auto* local = std::get_if<LocalServer>(&server.place);
    parts.emplace_back(server.name);
    parts.push_back(local ? json::Value(local->command) : std::get<RemoteServer>(server.place).url);
  }
  return Digest::of(json::canonical(json::Value(std::move(parts))));
}

class GatedCall {
 public:
  GatedCall(const Desk& desk, Job& job)
      : desk_(desk),
        job_(job),
        options_(desk.commons.options),
        agent_(desk.identity.agent()),
        key_(call_key(job, options_)),
        deadline_(std::chrono::steady_clock::now() + options_.wait) {}

  void run() {
    const Result<> done = go_through();
    if (done || (job_.task() && (done.error().code == Code::unavailable || is_suspended()))) return;
    const Error& error = done.error();
    answer(refusal(job_.method(), not_run_text(client::is_placeholder_refusal(error)
                                                   ? error.cause
                                                   : "It could not be checked: " + error.message())));
  }

 private:
  // An error means that the tool has not run, and that the job is not yet answered.
  Result<> go_through() {
    const json::Value& arguments = member(job_.params(), "arguments");
    if (!arguments.is_null() && !arguments.if_object()) {
      return answered(fault(codes::invalid_params, R"("arguments" must be an object)"));
    }
    const Ledger ledger = SAYSO_TRY(desk_.ledger(job_.client()));
    const std::string session =
        options_.session.value_or(SAYSO_TRY(ledger.session(options_.session_idle, wall_clock())));
    if (options_.offers_plans && job_.method() == "tools/call" && member(job_.params(), "name") == plan_tool_name)
      return submit_plan(session);
    if (SAYSO_TRY(repay(ledger))) return {};
    if (SAYSO_TRY(conclude_resumed_task())) return {};
    if (!job_.task() && !member(job_.params(), "requestState").is_null()) {
      return answered(
          fault(codes::invalid_params, "the requestState is unknown, used or expired; begin the call again"));
    }

    Faulty<Target> aimed = aim(Freshness::as_known);
    if (!aimed) return answered(explained(job_.method(), std::unexpected(std::move(aimed).error())));
    target_ = *std::move(aimed);
    if (const Faulty<void> mirrored = check_headers(); !mirrored) return answered(std::unexpected(mirrored.error()));
    // Proposing would spend an approval that is waiting for a retry.
    if (job_.cancelled().stop_requested()) return invalid("it was cancelled", "call again");

    const client::Proposal proposal{.session = session,
                                    .tool = target_.tool,
                                    .args = SAYSO_TRY(meant_args(session, target_.tool)),
                                    .context = context()};
    client::Answer verdict = SAYSO_TRY(admit(proposal));
    if (verdict.receipt) return execute(ledger, proposal, verdict.request, *std::move(verdict.receipt));
    if (verdict.request.state() != "pending") {
      if (verdict.request.state() == "approved" && is_suspended()) return {};
      return answered(refusal(job_.method(), not_run_text(client::why_not(verdict.request))));
    }
    return is_suspended() ? Result<>() : answered(refusal(job_.method(), waiting_text(verdict.request)));
  }

  // A plan is held like a call, but never claimed.
  Result<> submit_plan(std::string session) {
    const auto context_of = [&](const json::Value& tool) -> Faulty<json::Object> {
      const Target target =
          SAYSO_TRY(desk_.servers.target("tools/call", {{"name", tool}}, job_.client(), Freshness::as_known));
      return json::Object{{"mcp", target.origin}};
    };
    json::Object args = SAYSO_TRY(plan_args(args_of(job_.method(), job_.params()), context_of));
    args = SAYSO_TRY(client::restored(*agent_, session, Action::plan_tool, std::move(args)));
    Request plan = SAYSO_TRY(agent_->propose(
        {.session = std::move(session), .tool = std::string(Action::plan_tool), .args = std::move(args)}));
    while (plan.state() == "pending" && may_wait()) {
      job_.tell_waiting("Waiting for approval at " + text_of(plan["url"]));
      plan = SAYSO_TRY(agent_->wait(plan.id(), hold_poll));
    }
    if (plan.state() == "approved" && plan["frozen"].is_null())
      return answered(plan_approved(client::args_for_model(*agent_, plan)));
    return answered(
        refusal(job_.method(), plan.state() == "pending" ? waiting_text(plan) : not_run_text(client::why_not(plan))));
  }

  // A task whose client has gone is taken up again by its next poll.
  [[nodiscard]] bool is_suspended() const { return job_.task() && job_.left().stop_requested(); }

  [[nodiscard]] bool may_wait() const {
    return !job_.left().stop_requested() && (job_.task() || std::chrono::steady_clock::now() < deadline_);
  }

  Faulty<Target> aim(Freshness freshness) {
    return desk_.servers.target(job_.method(), job_.params(), job_.client(), freshness);
  }

  [[nodiscard]] json::Object context() const {
    json::Object bound{{"mcp", target_.origin}};
    // Answers sent before any question can change what the call does, so approvers see them.
    const json::Value& inputs = member(job_.params(), "inputResponses");
    if (!inputs.is_null()) bound.set("input_responses", inputs);
    return bound;
  }

  [[nodiscard]] Faulty<void> check_headers() const {
    const auto outlet = job_.outlet();
    const auto headers = outlet && job_.client().era == Era::modern ? outlet->headers() : std::nullopt;
    if (!headers) return {};
    return check_mirrors(mirrors_of_arguments(target_.definition["inputSchema"], member(job_.params(), "arguments"),
                                              IfAbsent::give_empty),
                         *headers);
  }

  Result<client::Answer> admit(const client::Proposal& proposal) {
    std::string waiting_at;
    client::Waiting waiting{.poll = hold_poll, .runs_edits = true};
    waiting.on_pending = [&](const Request& request) {
      was_held_ = true;
      waiting_at = "Waiting for approval at " + text_of(request["url"]);
      offer_task(request.id());
    };
    waiting.still_wanted = [&] {
      if (was_held_ && may_wait()) job_.tell_waiting(waiting_at);
      return may_wait() || (!was_held_ && !job_.left().stop_requested());
    };
    // While people decided, the server may have ended, or have changed the tool.
    waiting.last_look = [&](client::Proposal approved) -> Result<client::Proposal> {
      Faulty<Target> aimed = aim(Freshness::from_the_server);
      if (!aimed && !target_.link->is_open()) aimed = aim(Freshness::from_the_server);
      if (!aimed) return invalid(aimed.error().message, "call again later");
      if (job_.left().stop_requested()) return invalid("the client has gone", "call again");
      if (job_.method() == "prompts/get" && member(approved.args, "name") != member(job_.params(), "name")) {
        return invalid("a person edited it into another prompt", "ask for that one");
      }
      target_ = *std::move(aimed);
      approved.context = context();
      return approved;
    };
    for (;;) {
      Result<client::Answer> verdict = agent_->admit(proposal, waiting, attempt_);
      // A wait outlasts a restart of the gate.
      if (verdict || !was_held_ || verdict.error().code != Code::unavailable) return verdict;
      if (!pause_for(hold_poll, job_.left()) || !may_wait()) return verdict;
    }
  }

  Result<> execute(const Ledger& ledger, const client::Proposal& proposal, const Request& request,
                   client::Receipt receipt) {
    const bool had_left = job_.left().stop_requested();
    const bool had_votes = !elements_of(request["votes"]).empty();
    const Result<Debt> debt = ledger.owe(key_, request.id(), attempt_.text(),
                                         wall_clock() + (request["risk"] == "read" ? read_owed_for : owed_for),
                                         had_votes ? Durability::synced : Durability::cached);
    if (!debt) {
      std::ignore = agent_->report(std::move(receipt), Outcome::failed, debt.error().message());
      return std::unexpected(debt.error());
    }
    const std::stop_callback on_leaving(job_.left(), [&] { debt->mark_orphaned(); });
    if (job_.task() || is_asked_as_task()) offer_task(request.id());
    if (job_.task()) job_.task()->set_message("");

    const Invocation invocation{.job = job_,
                                .backchannel = desk_.backchannel,
                                .workers = desk_.commons.workers,
                                .target = target_,
                                .timeout = options_.timeout,
                                .on_task = [&] { offer_task(request.id()); }};
    const Reply reply = invocation.run(params_of(job_, target_, receipt.action()));
    client::Report report{request.id(), attempt_, outcome_of(reply), record_of(reply)};

    // The result of an allowed call does not wait for the gate's second commit.
    const bool is_routine = !had_votes && reply.has_value();
    const bool is_reported = !is_routine && agent_->report(request.id(), attempt_, report.outcome, report.result);
    // A client that closed its end while the tool ran may still hold ours open, unread.
    // A task's result is owed until the client fetches it.
    const bool is_heard = !job_.task() && (had_left || !job_.left().stop_requested());
    Readable read =
        readable(*agent_, job_.method(), request, request.action().args().as_object() != proposal.args, reply);
    if (read.is_still_owed) debt->mark_orphaned();
    const bool is_delivered = answer(std::move(read.reply)) && is_heard && !read.is_still_owed;
    if (is_delivered || (!reply && reply.error().fate == Fate::not_sent)) debt->settle();
    if (is_reported) return {};
    // A retry of an undelivered call needs the outcome at once, and so may the judging of the session's next call.
    const bool may_sway_verdicts = request["wants_result"] == true || request["screen_result"] == true;
    if (is_routine && is_delivered && !may_sway_verdicts) {
      desk_.late_reports.send(*agent_, std::move(report));
    } else {
      report_patiently(*agent_, report);
    }
    return {};
  }

  // The model's arguments, with real values for their placeholders.
  [[nodiscard]] Result<json::Object> meant_args(std::string_view session, std::string_view tool) const {
    return client::restored(*agent_, session, tool, args_of(job_.method(), job_.params()));
  }

  // Hands over the result of an identical call that its client never got. False if there is none.
  Result<bool> repay(const Ledger& ledger) {
    Ledger::Search search = SAYSO_TRY(ledger.find(key_, wall_clock()));
    while (!search.debt && search.is_still_running) {
      if (!pause_for(ledger_poll, job_.left()) || !may_wait()) {
        if (is_suspended()) return true;
        answer(refusal(job_.method(), "Sayso: this call is still running; call again with the same arguments."));
        return true;
      }
      search = SAYSO_TRY(ledger.find(key_, wall_clock()));
    }
    if (!search.debt) return false;

    const Result<Request> request = agent_->wait(search.debt->request_id(), Duration::zero());
    if (!request && request.error().code != Code::not_found) return std::unexpected(request.error());
    if (request && request->state() == "claimed") {
      // Whoever ran it has ended without a report.
      std::ignore = agent_->report(request->id(), client::Attempt::resumed(search.debt->attempt()), Outcome::unknown);
    }
    const bool is_owed = request && ((*request)["risk"] != "read" || request->state() == "succeeded");
    if (!is_owed || recall(*request)) search.debt->settle();
    return is_owed;
  }

  // A task that is taken up again keeps to its request. False if that is still open.
  Result<bool> conclude_resumed_task() {
    if (!job_.task()) return false;
    const Request request = SAYSO_TRY(agent_->wait(job_.task()->request_id(), Duration::zero()));
    const std::string& state = request.state();
    if (state == "pending" || state == "approved") return false;
    const bool is_spent = state == "claimed" || state == "succeeded" || state == "failed" || state == "unknown";
    is_spent ? recall(request) : answer(refusal(job_.method(), not_run_text(client::why_not(request))));
    return true;
  }

  // True once the client has all that it will ever get of a call that has run.
  bool recall(const Request& request) {
    if (request.state() != "succeeded" && request.state() != "failed") {
      return answer(refusal(job_.method(), unknown_text("it was made before, and was cut off while it ran")));
    }
    auto reply = reply_in(request["result"]);
    if (reply) {
      const Action& ran = request.action();
      const bool was_edited = meant_args(ran.session(), ran.tool()) != ran.args().as_object();
      Readable read = readable(*agent_, job_.method(), request, was_edited, *std::move(reply));
      return answer(read.is_still_owed ? std::move(read.reply) : with_note(std::move(read.reply), replayed_text)) &&
             !read.is_still_owed;
    }
    return answer(refusal(
        job_.method(),
        fmt::format("Sayso: this call has already run, and {}, but its result was not kept.", request.state())));
  }

  [[nodiscard]] bool is_asked_as_task() const {
    return job_.client().era == Era::legacy && job_.params().contains("task");
  }

  // Makes the job a task, where its client takes one.
  void offer_task(const std::string& request_id) {
    const bool is_taken = is_asked_as_task() || (job_.client().era == Era::modern && job_.client().offers_tasks());
    const auto make = [&]() -> Result<> {
      if (job_.task()) return job_.task()->follow(request_id);
      if (!is_taken || job_.method() != "tools/call") return {};
      const std::filesystem::path folder = SAYSO_TRY(desk_.task_folder());
      std::shared_ptr<Task> task = SAYSO_TRY(desk_.commons.tasks.create(folder, job_.params()));
      SAYSO_TRY(task->follow(request_id));
      job_.become(std::move(task));
      return {};
    };
    if (const Result<> made = make(); !made) remark("a task could not be kept: " + made.error().message());
  }

  bool answer(Reply reply) {
    // A legacy client that asked for a task expects one even for a refusal.
    if (reply && !job_.task() && is_asked_as_task()) offer_task("");
    return job_.finish(std::move(reply));
  }

  Result<> answered(Reply reply) {
    answer(std::move(reply));
    return {};
  }

  const Desk& desk_;
  Job& job_;
  const Options& options_;
  Identity::Loan agent_;
  client::Attempt attempt_ = client::Attempt::fresh();
  Digest key_;
  std::chrono::steady_clock::time_point deadline_;
  Target target_;
  bool was_held_ = false;
};

}  // namespace

Result<std::filesystem::path> Desk::agent_folder() const {
  const std::string agent = SAYSO_TRY(identity.name());
  return mcp::agent_folder(commons.options.state, identity.gate_url(), agent);
}

Result<std::filesystem::path> Desk::task_folder() const { return SAYSO_TRY(agent_folder()) / "tasks"; }

Result<Ledger> Desk::ledger(const ClientProfile& client) const {
  return Ledger(SAYSO_TRY(agent_folder()), client.name());
}

void run_gated(const Desk& desk, Job& job) { GatedCall(desk, job).run(); }

}  // namespace sayso::mcp
