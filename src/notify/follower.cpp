#include "notify/follower.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gate/child_sessions.hpp"
#include "gate/history.hpp"
#include "json/parse.hpp"
#include "notify/routing.hpp"
#include "notify/webhook.hpp"
#include "store/outbox_feed.hpp"

namespace sayso::notify {
namespace {

using namespace std::chrono_literals;
using gate::Work;
using store::IfWaiting;
using store::Item;
using store::Topic;

constexpr std::int64_t leaves_per_step = 20'000;
constexpr std::int64_t reminders_per_step = 5000;
constexpr std::size_t requests_per_review = 50;
constexpr Duration failures_kept_for = 24h * 7;

// The events that can end a request's wait.
constexpr auto closing_events =
    std::to_array<std::string_view>({"voted", "approved", "expired", "cancelled", "rejudged", "answered"});

// What a stretch of the log calls for. It is worked out in a read, so that the write is short.
struct Plan {
  struct Announcement {
    Item item;
    std::int64_t revision;
    bool is_news;  // Even to somebody who knows of that revision.
  };

  std::vector<Item> events;
  std::vector<Announcement> announcements;
  std::set<std::string> changed;  // Requests whose cards may be out of date.
  std::set<std::string> closed;
  bool has_new_person = false;

  [[nodiscard]] std::int64_t size() const {
    return std::ssize(events) + std::ssize(announcements) + std::ssize(changed);
  }
};

Item stamped(Item item, const Work& work) {
  item.id = work.new_id();
  item.created_at = work.now;
  return item;
}

void carry_out(const Plan& plan, Work& work) {
  for (const Item& item : plan.events) store::add_item(work.transaction, stamped(item, work), IfWaiting::keep);
  for (const auto& [planned, revision, is_news] : plan.announcements) {
    const Item item = stamped(planned, work);
    if (store::note_announcement(work.transaction, item, revision) || is_news) {
      store::add_item(work.transaction, item, IfWaiting::replace);
      store::note_reminder(work.transaction, item);
    }
  }
  for (const std::string& request : plan.closed) store::forget_announcements(work.transaction, request);
  for (const std::string& request : plan.changed) {
    for (const store::Card& card : store::cards_of(work.transaction, request)) {
      const Item update{.channel = card.channel, .recipient = card.id, .topic = Topic::card, .request = request};
      store::add_item(work.transaction, stamped(update, work), IfWaiting::replace);
    }
  }
}

// `news` is an escalation or a hold that has just happened.
void plan_announcements(const Config& config, const approval::Request& request, std::optional<Alert> news,
                        const approval::People& people, Plan& plan) {
  for (const Channel& channel : config.channels) {
    if (channel.type == ChannelType::webhook) continue;
    const bool is_news = news && wants(channel, *news);
    const auto topic = is_news ? store::topics.parse(alerts.of(*news)) : first_topic(channel, request);
    if (!topic) continue;
    for (const std::string& recipient : config.recipients_of(channel)) {
      if (!is_awaited(channel, recipient, request, people)) continue;
      const Item item{.channel = channel.name,
                      .recipient = recipient,
                      .topic = *topic,
                      .request = request.id,
                      .agent = request.action.agent()};
      plan.announcements.push_back({item, request.revision, is_news});
    }
  }
}

// People are told of the request as it is now, so one that has been decided meanwhile is not announced.
void plan_for_people(const Config& config, const json::Value& event, Work& work, Plan& plan) {
  const std::string& type = event["type"].as_string();
  const bool may_close = std::ranges::count(closing_events, type) > 0 || event["approved_at_host"] == true;
  if (event["state"] != "pending" && !may_close) return;
  const approval::Request request = work.open(event["request"].as_string()).value().request;
  plan.changed.insert(request.id);
  if (request.state != approval::State::pending) {
    plan.closed.insert(request.id);
  } else {
    const auto news = event["revision"] == request.revision ? alerts.parse(type) : std::nullopt;
    plan_announcements(config, request, news, work.config->people, plan);
  }
}

bool has_channel_for_people(const Config& config) {
  return std::ranges::any_of(config.channels, [](const Channel& one) { return one.type != ChannelType::webhook; });
}

void plan_event(const Config& config, std::span<const std::int64_t> first_leaves, const store::StoredEvent& stored,
                Work& work, Plan& plan) {
  const json::Value event = json::parse(stored.entry, json::max_wrapped_depth).value();
  const std::string& type = event["type"].as_string();
  if (type == "principal_added" && event["kind"] == "person") plan.has_new_person = true;
  // An argument may have become secret, or a voter may be gone.
  if (type == "policy_changed" || type == "principal_removed") {
    const auto requests = store::requests_with_cards(work.transaction);
    plan.changed.insert(requests.begin(), requests.end());
  }
  if (type == "input" && config.slack && stored.payload) {
    const json::Value said = json::parse(*stored.payload).value();
    const auto requests =
        store::requests_with_cards(work.transaction, event["agent"].as_string(), said["session"].as_string());
    plan.changed.insert(requests.begin(), requests.end());
  }
  if (std::ranges::count(webhook_events, type) == 0) return;
  // The family's other cards may show an input that holds this secret.
  if (config.slack && !event["secret"].is_null()) {
    const Action action = work.open(event["request"].as_string()).value().request.action;
    const auto requests =
        store::requests_with_cards(work.transaction, action.agent(), gate::root_session(work, action));
    plan.changed.insert(requests.begin(), requests.end());
  }

  for (std::size_t index = 0; index < config.channels.size(); ++index) {
    const Channel& channel = config.channels[index];
    if (stored.leaf < first_leaves[index] || !subscribes_to(channel, type, event["state"].as_string())) continue;
    plan.events.push_back(
        {.channel = channel.name, .topic = Topic::event, .request = event["request"].as_string(), .leaf = stored.leaf});
  }
  if (has_channel_for_people(config)) plan_for_people(config, event, work, plan);
}

}  // namespace

Result<Follower> Follower::open(const Context& context) {
  Follower follower(context);
  std::vector<store::ChannelStatus> removed;
  SAYSO_TRY(context.write([&](Work& work) {
    work.lock("outbox", "");
    const auto end = static_cast<std::int64_t>(gate::tree_head(work).value().size);
    removed = store::read_channels(work.transaction);
    std::erase_if(removed, [&](const store::ChannelStatus& stored) {
      return std::ranges::any_of(context.config.channels, [&](const Channel& channel) {
        return channel.name == stored.name && channel_types.of(channel.type) == stored.type;
      });
    });
    for (const store::ChannelStatus& channel : removed) store::remove_channel(work.transaction, channel.name);
    follower.first_leaves_.clear();
    for (const Channel& channel : context.config.channels) {
      follower.first_leaves_.push_back(
          store::add_channel(work.transaction, channel.name, channel_types.of(channel.type), end));
    }
    if (!store::outbox_cursor(work.transaction)) store::set_outbox_cursor(work.transaction, end);
  }));
  follower.removed_ = std::move(removed);
  return follower;
}

Result<bool> Follower::step() {
  for (const store::ChannelStatus& channel : std::exchange(removed_, {})) {
    context_->warn("notify_channel_removed",
                   {{"channel", channel.name}, {"dropped", channel.waiting + channel.failed}});
  }
  const bool more_events = SAYSO_TRY(follow_log());
  const bool more_pending = SAYSO_TRY(review_pending());
  if (house_timer_.rings()) SAYSO_TRY(keep_house());
  return more_events || more_pending;
}

Result<bool> Follower::follow_log() {
  struct Stretch {
    std::int64_t cursor;
    std::int64_t end;
    bool is_short_of_head;
    Plan plan;
  };
  const Config& config = context_->config;
  const Stretch stretch = SAYSO_TRY(context_->read([&](Work& work) -> Result<Stretch> {
    const std::int64_t cursor = store::outbox_cursor(work.transaction).value();
    const std::int64_t start = std::max(cursor, position_);
    const auto head = static_cast<std::int64_t>(store::count_leaves(work.transaction));
    std::int64_t end = std::min(head, start + leaves_per_step);
    const auto events = store::notable_events(work.transaction, start, end, routine_for(config), max_rows_per_write);
    if (std::ssize(events) == max_rows_per_write) end = *events.back().leaf + 1;
    Plan plan;
    for (const store::StoredEvent& event : events) {
      if (plan.size() >= max_rows_per_write) {
        end = *event.leaf;
        break;
      }
      plan_event(config, first_leaves_, event, work, plan);
    }
    return Stretch{cursor, end, end < head, std::move(plan)};
  }));

  if (stretch.plan.has_new_person) reviewed_to_ = "";
  if (stretch.plan.size() > 0 || (stretch.end > stretch.cursor && cursor_timer_.rings())) {
    bool is_overtaken = false;
    SAYSO_TRY(context_->write([&](Work& work) {
      work.lock("outbox", "");
      // Another server on the same store may have been here first.
      is_overtaken = store::outbox_cursor(work.transaction) != stretch.cursor;
      if (is_overtaken) return;
      carry_out(stretch.plan, work);
      store::set_outbox_cursor(work.transaction, stretch.end);
    }));
    if (is_overtaken) return true;
  }
  position_ = stretch.end;
  return stretch.is_short_of_head;
}

Result<bool> Follower::review_pending() {
  if (!reviewed_to_ || !has_channel_for_people(context_->config)) return false;
  std::optional<std::string> last;
  const Plan plan = SAYSO_TRY(context_->read([&](Work& work) -> Result<Plan> {
    Plan page;
    const store::RequestFilter filter{.state = approval::State::pending, .cursor = reviewed_to_};
    for (const std::string& id : store::find_request_ids(work.transaction, filter, requests_per_review)) {
      if (page.size() >= max_rows_per_write) break;
      plan_announcements(context_->config, work.open(id).value().request, std::nullopt, work.config->people, page);
      last = id;
    }
    return page;
  }));
  if (plan.size() > 0) SAYSO_TRY(context_->write([&](Work& work) { carry_out(plan, work); }));
  reviewed_to_ = last;
  return last.has_value();
}

Result<> Follower::keep_house() {
  SAYSO_TRY(check_routes());
  for (const Channel& channel : context_->config.channels) {
    SAYSO_TRY(channel.type == ChannelType::webhook ? trim_backlog(channel) : remind(channel));
  }
  if (forgetting_timer_.rings()) {
    SAYSO_TRY(
        context_->write([](Work& work) { store::forget_failures(work.transaction, work.now - failures_kept_for); }));
  }
  return {};
}

// A slip in a filter would otherwise only show as silence.
Result<> Follower::check_routes() {
  const auto policy = SAYSO_TRY(context_->read(
      [](Work& work) -> Result<std::shared_ptr<const policy::Policy>> { return work.config->compiled; }));
  if (!policy || std::exchange(checked_policy_, policy->digest) == policy->digest) return {};
  for (const Channel& channel : context_->config.channels) {
    for (const std::string& detail : dead_filters(channel, *policy)) {
      context_->warn("notify_filter_matches_nothing", {{"channel", channel.name}, {"detail", detail}});
    }
  }
  return {};
}

Result<> Follower::remind(const Channel& channel) {
  if (!channel.remind_every) return {};
  const std::vector<Item> due = SAYSO_TRY(context_->read([&](Work& work) -> Result<std::vector<Item>> {
    return store::due_reminders(work.transaction, channel.name, work.now - *channel.remind_every, reminders_per_step);
  }));
  return context_->write_each(due, [](Work& work, const Item& planned) {
    const Item item = stamped(planned, work);
    store::note_reminder(work.transaction, item);
    store::add_item(work.transaction, item, IfWaiting::keep);
  });
}

Result<> Follower::trim_backlog(const Channel& channel) {
  const auto excess = SAYSO_TRY(context_->read([&](Work& work) -> Result<std::vector<std::string>> {
    return store::excess_events(work.transaction, channel.name, channel.max_backlog);
  }));
  if (excess.empty()) return {};
  // The loss is itself a failure that was given up, so it shows until somebody retries.
  const Item marker{.id = "dropped-" + channel.name, .channel = channel.name, .topic = Topic::event};
  const std::string error = fmt::format("more than {} events waited, so the oldest were dropped", channel.max_backlog);
  SAYSO_TRY(context_->write([&](Work& work) {
    store::add_item(work.transaction, marker, IfWaiting::keep);
    store::fail_item(work.transaction, marker.id, error, work.now, std::nullopt);
  }));
  SAYSO_TRY(context_->write_each(excess,
                                 [](Work& work, const std::string& id) { store::remove_item(work.transaction, id); }));
  context_->warn("notifications_dropped", {{"channel", channel.name}, {"count", excess.size()}});
  return {};
}

}  // namespace sayso::notify
