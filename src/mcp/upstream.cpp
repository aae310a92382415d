#include "mcp/upstream.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"

namespace sayso::mcp {
namespace {

constexpr Duration longest_restart_delay = std::chrono::seconds(30);
constexpr Duration healthy_life = std::chrono::seconds(60);

}  // namespace

Duration restart_delay(std::size_t short_lives) {
  if (short_lives == 0) return Duration::zero();
  return std::min(Duration(100) * (1 << std::min<std::size_t>(short_lives, 10)), longest_restart_delay);
}

Upstream::Upstream(ServerSettings settings, const Workers& workers, Link::Listener listener)
    : settings_(std::move(settings)), workers_(workers), listener_(std::move(listener)) {}

Faulty<std::shared_ptr<Link>> Upstream::link(const ClientProfile& client, Duration patience) {
  if (auto open = open_link()) return open;
  const std::scoped_lock starting(starting_);
  if (auto open = open_link()) return open;

  if (Clock::now() - started_at_ > healthy_life) short_lives_ = 0;
  const auto wait = std::chrono::ceil<Duration>(started_at_ + restart_delay(short_lives_) - Clock::now());
  if (wait > patience) {
    return unanswered(Fate::not_sent, fmt::format("{}; it will be tried again in {}", last_failure_,
                                                  format_duration(std::chrono::ceil<std::chrono::seconds>(wait))));
  }
  if (!pause_for(wait, closing_.get_token())) return unanswered(Fate::not_sent, "the gateway is stopping");
  if (client_) remark(fmt::format("starting the server {} again", in_quotes(name())));

  client_ = client;
  auto opened = Link::open(settings_, client, workers_, listener_, closing_.get_token());
  started_at_ = Clock::now();
  ++short_lives_;
  last_failure_ = opened ? fmt::format("the server {} keeps ending", in_quotes(name())) : opened.error().message;
  if (!opened) {
    remark(last_failure_);
    return opened;
  }
  restore(**opened);
  const std::scoped_lock lock(mutex_);
  if (closing_.stop_requested()) (*opened)->close();
  return link_ = *opened;
}

std::shared_ptr<Link> Upstream::open_link() const {
  const std::scoped_lock lock(mutex_);
  return link_ && link_->is_open() ? link_ : nullptr;
}

void Upstream::restore(Link& link) {
  if (link.server().era == Era::modern) {
    std::ignore = renew_subscription(link);
    return;
  }
  std::unique_lock lock(mutex_);
  const std::set<std::string> uris(watched_.begin(), watched_.end());
  const auto level = log_level_;
  lock.unlock();
  if (level && link.server().offers("logging")) std::ignore = link.request("logging/setLevel", {{"level", level}});
  for (const std::string& uri : uris) std::ignore = link.request("resources/subscribe", {{"uri", uri}});
}

bool Upstream::renew_subscription(Link& link) {
  json::Object filter;
  for (const char* list : {"tools", "prompts", "resources"}) {
    if (member(link.server().capabilities, list)["listChanged"] == true) {
      filter.set(fmt::format("{}ListChanged", list), true);
    }
  }
  if (const std::scoped_lock lock(mutex_); !watched_.empty()) {
    filter.set("resourceSubscriptions", json::Array(watched_.begin(), watched_.end()));
  }
  if (filter.empty()) return false;
  link.listen(std::move(filter));
  return link.is_listening();
}

Reply Upstream::watch(const std::string& uri, const ClientProfile& client) {
  const std::shared_ptr<Link> open = SAYSO_TRY(link(client));
  if (open->server().era == Era::legacy) std::ignore = SAYSO_TRY(open->request("resources/subscribe", {{"uri", uri}}));
  // A legacy client has one subscription to a resource, however often it asks.
  if (const std::scoped_lock lock(mutex_); client.era == Era::modern || !watched_.contains(uri)) watched_.insert(uri);
  if (open->server().era == Era::modern) std::ignore = renew_subscription(*open);
  return {};
}

void Upstream::unwatch(const std::string& uri) {
  if (const std::scoped_lock lock(mutex_); !watched_.extract(uri) || watched_.contains(uri)) return;
  const std::shared_ptr<Link> open = open_link();
  if (open && open->server().era == Era::legacy) std::ignore = open->request("resources/unsubscribe", {{"uri", uri}});
  if (open && open->server().era == Era::modern) std::ignore = renew_subscription(*open);
}

void Upstream::set_log_level(const std::string& level) {
  std::unique_lock lock(mutex_);
  log_level_ = level;
  lock.unlock();
  const std::shared_ptr<Link> open = open_link();
  if (!open || open->server().era == Era::modern || !open->server().offers("logging")) return;
  std::ignore = open->request("logging/setLevel", {{"level", level}});
}

bool Upstream::tend() {
  if (const std::shared_ptr<Link> open = open_link()) {
    return open->server().era == Era::modern && !open->is_listening() && renew_subscription(*open);
  }
  std::unique_lock starting(starting_, std::try_to_lock);
  if (!starting || !client_ || Clock::now() < started_at_ + restart_delay(short_lives_)) return false;
  const ClientProfile client = *client_;
  starting.unlock();
  return link(client).has_value();
}

void Upstream::close() {
  closing_.request_stop();
  if (const std::shared_ptr<Link> open = open_link()) open->close();
}

}  // namespace sayso::mcp
