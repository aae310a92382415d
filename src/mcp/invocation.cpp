#include "mcp/invocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "json/canonical.hpp"

namespace sayso::mcp {
namespace {

constexpr int max_rounds = 100;
constexpr Duration pause_between_rounds{250};
constexpr Duration slowest_task_poll = std::chrono::seconds(5);
// A task says nothing while it works.
constexpr Duration longest_task = std::chrono::hours(24);

bool may_ask(const Link& link, const ClientProfile& client, std::string_view method) {
  return client.answers(method) && (method != "roots/list" || link.takes_roots());
}

std::unexpected<Fault> cannot_answer(std::string_view method) {
  return fault(codes::method_not_found, fmt::format("the client cannot answer {}", in_quotes(method)));
}

// Once the server has begun, even a message that it never got leaves the outcome open.
Reply after_beginning(Reply reply) {
  if (!reply && reply.error().fate == Fate::not_sent) reply.error().fate = Fate::lost;
  return reply;
}

void answer_question(const Invocation& call, Message question) {
  const std::shared_ptr<Link>& link = call.target.link;
  if (!may_ask(*link, call.job.client(), question.method)) {
    return link->answer(question.id, cannot_answer(question.method));
  }
  erase_meta(question.params, keys::related_task);
  if (call.job.client().era == Era::legacy) {
    return relay_question(link, std::move(question), call.backchannel, call.workers, call.job.outlet());
  }
  question.params.erase("elicitationId");
  erase_meta(question.params, "progressToken");
  const std::string key = "question-" + json::canonical(question.id);
  const auto responses =
      call.job.ask({{key, json::Object{{"method", question.method}, {"params", std::move(question.params)}}}});
  if (responses && member(*responses, key).if_object()) {
    return link->answer(question.id, member(*responses, key).as_object());
  }
  link->answer(question.id, fault(codes::internal_error, "the client did not answer"));
  if (!responses) call.job.cancel();
}

Faulty<json::Object> gather_inputs(const Invocation& call, const json::Object& requests) {
  for (const auto& [key, request] : requests) {
    const std::string& method = text_of(request["method"]);
    if (!may_ask(*call.target.link, call.job.client(), method)) {
      return unanswered(Fate::lost, cannot_answer(method).error().message);
    }
  }
  if (requests.empty() && call.job.client().era == Era::legacy) pause_for(pause_between_rounds, call.job.cancelled());
  auto responses = call.job.ask(requests);
  if (!responses) return unanswered(Fate::lost, "the client did not answer the server's question");
  return *std::move(responses);
}

Reply poll_task(const Invocation& call, json::Object task, const Following& following) {
  Link& link = *call.target.link;
  const json::Object named{{"taskId", member(task, "taskId")}};
  const auto until = std::chrono::steady_clock::now() + longest_task;
  json::Object answered;
  // The first document has no result, even if it says that the task is complete.
  for (Duration pause{0}; pause_for(pause, following.cancelled) && std::chrono::steady_clock::now() < until;) {
    Reply polled = link.request("tasks/get", named, following);
    if (!polled && following.cancelled.stop_requested()) break;
    if (!polled) return unanswered(Fate::lost, polled.error().message);
    task = *std::move(polled);
    const json::Value& status = member(task, "status");
    if (status == "completed") return members_of(member(task, "result"));
    if (status == "failed") return std::unexpected(Fault::read(member(task, "error")));
    if (status == "cancelled") return unanswered(Fate::lost, "the server cancelled its task");
    if (call.job.task()) call.job.task()->set_message(text_of(member(task, "statusMessage")));

    json::Object questions = members_of(member(task, "inputRequests"));
    for (const auto& [key, answer] : answered) questions.erase(key);
    if (!questions.empty()) {
      const Faulty<json::Object> responses = gather_inputs(call, questions);
      if (!responses) break;
      json::Object update = named;
      update.set("inputResponses", *responses);
      if (link.request("tasks/update", std::move(update), following)) answered.merge(*responses);
    }
    const json::Number* interval = member(task, "pollIntervalMs").if_number();
    const Duration wanted(interval ? interval->to_int64().value_or(0) : 0);
    pause = std::clamp(wanted, pause_between_rounds, slowest_task_poll);
  }
  std::ignore = link.request("tasks/cancel", named, {.client = following.client});
  return unanswered(Fate::lost, "the server's task was given up");
}

Reply run_modern(const Invocation& call, json::Object params, Following following) {
  following.mirrors =
      mirrors_of_arguments(call.target.definition["inputSchema"], member(params, "arguments"), IfAbsent::leave_out);
  for (int round = 0; round < max_rounds; ++round) {
    Reply reply = call.target.link->request(call.job.method(), params, following);
    if (!reply) return round == 0 ? reply : after_beginning(std::move(reply));
    if (member(*reply, "resultType") == "task") {
      call.on_task();
      following.mirrors.clear();
      return poll_task(call, *std::move(reply), following);
    }
    if (member(*reply, "resultType") != "input_required") return reply;

    json::Object responses = SAYSO_TRY(gather_inputs(call, members_of(member(*reply, "inputRequests"))));
    responses.empty() ? params.erase("inputResponses") : params.set("inputResponses", std::move(responses));
    const json::Value& state = member(*reply, "requestState");
    state.is_null() ? params.erase("requestState") : params.set("requestState", state);
  }
  return unanswered(Fate::lost, fmt::format("the server asked for input more than {} times", max_rounds));
}

Reply run_legacy(const Invocation& call, json::Object params, Following following) {
  Link& link = *call.target.link;
  params.erase("inputResponses");
  if (call.target.definition["execution"]["taskSupport"] != "required") {
    return link.request(call.job.method(), std::move(params), following);
  }
  params.set("task", json::Object());
  json::Object created = SAYSO_TRY(link.request(call.job.method(), std::move(params), following));
  const json::Object named{{"taskId", member(created, "task")["taskId"]}};
  if (member(named, "taskId").is_null()) return created;
  call.on_task();
  following.timeout = longest_task;
  Reply reply = after_beginning(link.request("tasks/result", named, following));
  if (reply) erase_meta(*reply, keys::related_task);
  if (!reply && reply.error().fate == Fate::lost) std::ignore = link.request("tasks/cancel", named);
  return reply;
}

}  // namespace

Reply Invocation::run(json::Object params) const {
  const auto on_message = [this](Message message) {
    if (message.kind == Message::Kind::request) return answer_question(*this, std::move(message));
    if (message.method == "notifications/progress") return job.pass_progress(std::move(message.params));
    if (message.method == "notifications/message") job.pass_log(std::move(message.params));
  };
  Following following{
      .client = &job.client(), .timeout = timeout, .cancelled = job.cancelled(), .on_message = on_message};
  return (target.link->server().era == Era::modern ? run_modern : run_legacy)(*this, std::move(params),
                                                                              std::move(following));
}

void relay_question(const std::shared_ptr<Link>& link, Message question, Backchannel& backchannel,
                    const Workers& workers, const std::shared_ptr<Outlet>& near) {
  const auto then = [weak = std::weak_ptr(link), id = question.id, workers](Reply reply) {
    workers.post([weak, id, reply = std::move(reply)] {
      if (const auto open = weak.lock()) open->answer(id, reply);
    });
  };
  if (question.method == "roots/list" && !link->takes_roots()) return then(cannot_answer(question.method));
  backchannel.ask({.origin = question_origin(*link, question.id),
                   .method = std::move(question.method),
                   .params = std::move(question.params),
                   .then = then},
                  near);
}

std::string question_origin(const Link& link, const json::Value& id) {
  return fmt::format("{} {}", link.name(), json::canonical(id));
}

}  // namespace sayso::mcp
