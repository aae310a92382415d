#include "mcp/peer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "mcp/invocation.hpp"
#include "mcp/plan_tool.hpp"

namespace sayso::mcp {
namespace {

constexpr std::size_t max_jobs = 512;
constexpr std::size_t max_unmatched_cancellations = 512;
constexpr Duration task_watch = std::chrono::seconds(2);

// Any other method might make a server act, unseen by the gate.
std::unexpected<Fault> unknown_method(std::string_view method) {
  return fault(codes::method_not_found, fmt::format("the gateway has no method {}", in_quotes(method)));
}

}  // namespace

Peer::Peer(std::shared_ptr<Commons> commons, std::shared_ptr<Identity> identity)
    : commons_(std::move(commons)), identity_(std::move(identity)) {}

std::shared_ptr<Peer> Peer::make(std::shared_ptr<Commons> commons, std::shared_ptr<Identity> identity) {
  auto peer = std::make_shared<Peer>(std::move(commons), std::move(identity));
  const auto listener = [weak = std::weak_ptr(peer)](const std::shared_ptr<Link>& link, Message message) {
    if (const auto self = weak.lock()) self->on_server_message(link, std::move(message));
  };
  peer->servers_.emplace(peer->commons_->options.servers, *peer->identity_, peer->commons_->workers, listener,
                         [self = peer.get()] { self->announce("notifications/tools/list_changed", {}); });
  return peer;
}

void Peer::receive(Frame frame, const std::shared_ptr<Outlet>& outlet) {
  if (!frame) return take(std::unexpected(std::move(frame).error()), outlet);
  const json::Array& batch = elements_of(*frame);
  if (batch.empty()) return take(read_message(*std::move(frame)), outlet);
  const std::shared_ptr<Outlet> shared = batch_outlet(outlet, batch.size());
  for (const json::Value& item : batch) take(read_message(item), shared);
}

void Peer::take(std::expected<Message, Unreadable> message, const std::shared_ptr<Outlet>& outlet) {
  json::Value response;
  if (!message) {
    const Unreadable& broken = message.error();
    if (broken.is_response()) backchannel_.on_response(broken.id, std::unexpected(broken.fault));
    response = response_message(broken.is_response() ? json::Value() : broken.id, std::unexpected(broken.fault));
  } else if (message->kind == Message::Kind::response) {
    backchannel_.on_response(message->id, std::move(message->reply));
  } else if (message->kind == Message::Kind::notification) {
    take_notification(*std::move(message), *outlet);
  } else {
    json::Value id = message->id;
    const Faulty<void> taken = take_request(*std::move(message), outlet);
    if (taken) return;
    response = response_message(std::move(id), std::unexpected(taken.error()));
  }
  outlet->finish(response);
}

void Peer::take_notification(Message notification, const Outlet& outlet) {
  if (notification.method == "notifications/initialized") return backchannel_.set_ready();
  if (notification.method == "notifications/cancelled") {
    // Over HTTP each message has a connection of its own, so this one can overtake its request.
    cancel(member(notification.params, "requestId"), outlet.headers().has_value());
  } else if (notification.method.starts_with("notifications/")) {
    // Nothing else goes on: a lenient server might run a `tools/call` that has no id.
    commons_->workers.post(
        [self = shared_from_this(), sent = std::move(notification)] { self->servers_->notify(sent); });
  }
}

void Peer::cancel(const json::Value& id, bool may_be_early) {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<Job>> named = jobs_;
  std::erase_if(named, [&](const auto& job) { return !job->has_id(id); });
  if (named.empty() && may_be_early) {
    if (unmatched_cancellations_.size() == max_unmatched_cancellations) unmatched_cancellations_.pop_front();
    unmatched_cancellations_.push_back(id);
  }
  lock.unlock();
  for (const auto& job : named) job->cancel();
}

Faulty<void> Peer::take_request(Message request, const std::shared_ptr<Outlet>& outlet) {
  ClientProfile client = SAYSO_TRY(client_of(request));
  if (request.params.contains("requestState") &&
      std::ranges::any_of(jobs(), [&](const auto& job) { return job->resume(request, outlet); })) {
    return {};
  }
  return start(std::make_shared<Job>(std::move(request), std::move(client), outlet, backchannel_));
}

Faulty<ClientProfile> Peer::client_of(const Message& request) {
  const std::scoped_lock lock(mutex_);
  if (has_envelope(request.params)) return read_envelope(request.params);
  if (request.method == "initialize") legacy_client_ = read_initialize(request.params);
  if (request.method == "ping") return legacy_client_.value_or(ClientProfile());
  if (!legacy_client_) return read_envelope(request.params);
  if (const json::Value& level = member(request.params, "level");
      request.method == "logging/setLevel" && is_log_level(level)) {
    legacy_client_->log_level = level.as_string();
  }
  return *legacy_client_;
}

Faulty<void> Peer::start(std::shared_ptr<Job> job) {
  std::unique_lock lock(mutex_);
  if (jobs_.size() == max_jobs) {
    return fault(codes::internal_error, fmt::format("{} requests are already under way; wait for some", max_jobs));
  }
  if (has_left_) job->leave();
  if (std::erase_if(unmatched_cancellations_, [&](const json::Value& id) { return job->has_id(id); }) > 0)
    job->cancel();
  jobs_.push_back(job);
  lock.unlock();
  commons_->workers.post([self = shared_from_this(), job = std::move(job)] {
    self->work_on(*job);
    const std::scoped_lock ending(self->mutex_);
    std::erase(self->jobs_, job);
    self->active_at_ = std::chrono::steady_clock::now();
    self->drained_.notify_all();
  });
  return {};
}

void Peer::work_on(Job& job) {
  try {
    if (is_gated(job.method())) return run_gated(desk(), job);
    job.finish(answer(job));
  } catch (const std::exception& exception) {
    remark(fmt::format("unexpected failure: {}", exception.what()));
    job.finish(fault(codes::internal_error, "the gateway failed, and the call may or may not have run; see its log"));
  }
}

Reply Peer::answer(Job& job) {
  const std::string& method = job.method();
  const Following following{.client = &job.client(), .cancelled = job.cancelled()};
  if (method == "tools/list") {
    Reply page = servers_->list_tools(job.params(), job.client());
    return commons_->options.offers_plans ? with_plan_tool(std::move(page)) : page;
  }
  if (method == "completion/complete") return servers_->complete(job.params(), following);
  if (method.starts_with("tasks/")) return answer_about_task(job);
  if (auto listed = servers_->list(method, job.params(), following)) return *std::move(listed);
  if (job.client().era == Era::legacy) return answer_legacy(job);
  if (method == "server/discover") return servers_->greeting(job.client());
  if (method == "subscriptions/listen") return listen(job);
  return unknown_method(method);
}

Reply Peer::answer_legacy(const Job& job) {
  const std::string& method = job.method();
  const std::string& uri = text_of(member(job.params(), "uri"));
  if (method == "initialize") return servers_->greeting(job.client());
  if (method == "resources/subscribe") return servers_->watch(uri, job.client());
  if (method == "resources/unsubscribe") {
    servers_->unwatch(uri);
  } else if (method == "logging/setLevel") {
    const json::Value& level = member(job.params(), "level");
    if (!is_log_level(level)) return fault(codes::invalid_params, R"("level" is not a level, such as "info")");
    servers_->set_log_level(level.as_string());
  } else if (method != "ping") {
    return unknown_method(method);
  }
  return {};
}

Reply Peer::answer_about_task(const Job& job) {
  const std::string& method = job.method();
  const Era era = job.client().era;
  const char* own_method = era == Era::legacy ? "tasks/result" : "tasks/update";
  if (method != "tasks/get" && method != "tasks/cancel" && method != own_method) return unknown_method(method);
  if (era == Era::modern && !job.client().offers_tasks()) {
    const json::Object extension{{"extensions", json::Object{{keys::tasks, json::Object()}}}};
    return fault(codes::missing_capability, "the client has not declared the tasks extension",
                 json::Object{{"requiredCapabilities", extension}});
  }
  const Result<std::filesystem::path> folder = desk().task_folder();
  if (!folder) return fault(codes::internal_error, folder.error().message());
  const std::shared_ptr<Task> task = commons_->tasks.find(*folder, text_of(member(job.params(), "taskId")));
  if (!task) return fault(codes::invalid_params, "there is no such task");

  if (method == "tasks/cancel") {
    task->cancel();
    return era == Era::legacy ? task->describe(era) : json::Object();
  }
  if (method == "tasks/update") {
    task->supply(members_of(member(job.params(), "inputResponses")));
    return {};
  }
  while (!job.left().stop_requested()) {
    if (task->adopt()) SAYSO_TRY(start(std::make_shared<Job>(task, job.client(), backchannel_)));
    if (method == "tasks/get") break;
    if (std::optional<Reply> reply = task->outcome(task_watch, job.left())) {
      if (!task->is_cancelled()) note_fetched(*task, job.client());
      if (*reply) set_meta(**reply, keys::related_task, json::Object{{"taskId", task->id()}});
      return reply_for(era, "tools/call", *std::move(reply));
    }
  }
  if (method != "tasks/get") return fault(codes::internal_error, "the connection is closing; ask again");
  json::Object state = task->describe(era);
  if (state.contains("result") || state.contains("error")) note_fetched(*task, job.client());
  return state;
}

// From here on, an identical call is a new one.
void Peer::note_fetched(const Task& task, const ClientProfile& client) {
  if (const Result<Ledger> ledger = desk().ledger(client)) ledger->settle(task.request_id());
}

Reply Peer::listen(Job& job) {
  const json::Value capabilities = member(SAYSO_TRY(servers_->greeting(job.client())), "capabilities");
  const json::Value& wanted = member(job.params(), "notifications");
  json::Object granted;
  for (const char* list : {"tools", "prompts", "resources"}) {
    const std::string key = fmt::format("{}ListChanged", list);
    if (wanted[key] == true && capabilities[list]["listChanged"] == true) granted.set(key, true);
  }
  json::Array uris;
  for (const json::Value& uri : elements_of(wanted["resourceSubscriptions"])) {
    if (capabilities["resources"]["subscribe"] == true && servers_->watch(text_of(uri), job.client())) {
      uris.push_back(uri);
    }
  }
  if (!uris.empty()) granted.set("resourceSubscriptions", uris);
  job.subscribe(std::move(granted));
  while (pause_for(std::chrono::hours(1), job.left())) {
  }
  for (const json::Value& uri : uris) servers_->unwatch(text_of(uri));
  return {};
}

void Peer::on_server_message(const std::shared_ptr<Link>& link, Message message) {
  const std::optional<ClientProfile> client = legacy_client();
  if (message.kind == Message::Kind::request) {
    if (client) return relay_question(link, std::move(message), backchannel_, commons_->workers, nullptr);
    return commons_->workers.post([link, id = std::move(message.id)] {
      link->answer(id, fault(codes::method_not_found, "this client can be asked only during one of its calls"));
    });
  }
  if (message.method == "notifications/cancelled") {
    return backchannel_.withdraw(question_origin(*link, member(message.params, "requestId")));
  }
  if (message.method == "notifications/tools/list_changed") servers_->forget_tools(link->name());
  // A server's own tasks and subscriptions are the gateway's affair.
  if (message.method.starts_with("notifications/tasks") || message.method.starts_with("notifications/subscriptions")) {
    return;
  }
  const bool is_log = message.method == "notifications/message";
  if (!is_log || (client && client->wants_log(member(message.params, "level")))) {
    announce(message.method, message.params);
  }
}

void Peer::announce(const std::string& method, const json::Object& params) {
  if (legacy_client()) backchannel_.tell(notification_message(method, params));
  for (const auto& job : jobs()) job->offer(method, params);
}

std::vector<std::shared_ptr<Job>> Peer::jobs() const {
  const std::scoped_lock lock(mutex_);
  return jobs_;
}

std::optional<ClientProfile> Peer::legacy_client() const {
  const std::scoped_lock lock(mutex_);
  return legacy_client_;
}

void Peer::tend() {
  if (is_being_tended_.exchange(true)) return;
  commons_->workers.post([self = shared_from_this()] {
    self->servers_->tend();
    self->is_being_tended_ = false;
  });
}

Duration Peer::idle_for() const {
  if (backchannel_.has_stream()) return Duration::zero();
  const std::scoped_lock lock(mutex_);
  return jobs_.empty() ? std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - active_at_) : Duration::zero();
}

void Peer::leave() {
  std::unique_lock lock(mutex_);
  has_left_ = true;
  lock.unlock();
  for (const auto& job : jobs()) job->leave();
  backchannel_.close();
}

bool Peer::drain(Duration at_most) {
  std::unique_lock lock(mutex_);
  return drained_.wait_for(lock, at_most, [&] { return jobs_.empty(); });
}

}  // namespace sayso::mcp
