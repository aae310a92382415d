// The state of the outbox, and clicks from Slack.
#include "api/call.hpp"
#include "notify/notifier.hpp"
#include "store/outbox.hpp"

namespace sayso::api {
namespace {

constexpr std::int64_t max_failures_listed = 100;

json::Value time_json(const std::optional<Instant>& at) { return at ? format_instant(*at) : json::Value(); }

Result<json::Object> status_json(gate::Work& work) {
  json::Array channels;
  for (const store::ChannelStatus& channel : store::read_channels(work.transaction)) {
    channels.emplace_back(json::Object{{"name", channel.name},
                                       {"type", channel.type},
                                       {"waiting", channel.waiting},
                                       {"failed", channel.failed},
                                       {"last_delivered_at", time_json(channel.last_delivered_at)},
                                       {"last_error", channel.last_error}});
  }
  json::Array failures;
  for (const store::FailedItem& failure : store::read_failures(work.transaction, max_failures_listed)) {
    failures.emplace_back(json::Object{{"id", failure.id},
                                       {"channel", failure.channel},
                                       {"request", failure.request},
                                       {"attempts", failure.attempts},
                                       {"error", failure.error},
                                       {"at", format_instant(failure.at)},
                                       {"next_attempt_at", time_json(failure.next_attempt_at)}});
  }
  return json::Object{{"channels", std::move(channels)}, {"failures", std::move(failures)}};
}

Result<> show_status(Call& call) { return call.answer(gate::Access::read, status_json); }

Result<> retry(Call& call) {
  SAYSO_TRY(call.fields({}));
  call.run(
      gate::Access::write,
      [](gate::Work& work) -> Result<bool> {
        store::retry_failures(work.transaction, work.now);
        return true;
      },
      [](Call& retried, bool /*done*/) { std::ignore = show_status(retried); });
  return {};
}

Result<> slack_click(Call& call) {
  const std::string body = call.take_body();
  SAYSO_TRY(notify::take_slack_callback(call.services.notifier.get(),
                                        {.timestamp = call.exchange->header("X-Slack-Request-Timestamp"),
                                         .signature = call.exchange->header("X-Slack-Signature"),
                                         .body = body}));
  call.reply({});
  return {};
}

}  // namespace

std::span<const Route> notify_routes() {
  static const std::vector<Route> routes{
      {"GET", "/v1/notifications", "read_notifications", Audience::auditor, show_status, {}},
      {"POST", "/v1/notifications/retry", "retry_notifications", Audience::admin, retry, {}},
      {"POST", "/v1/notifications/slack", "slack_click", Audience::anyone, slack_click, {}},
  };
  return routes;
}

}  // namespace sayso::api
