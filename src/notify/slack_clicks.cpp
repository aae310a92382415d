#include "notify/slack_clicks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <deque>

#include "approval/quorum.hpp"
#include "base/clock.hpp"
#include "gate/inputs.hpp"
#include "gate/requests.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "net/websocket.hpp"
#include "notify/hmac.hpp"
#include "notify/sender.hpp"
#include "notify/slack_card.hpp"
#include "notify/slack_offer.hpp"

namespace sayso::notify {
namespace {

using namespace std::chrono_literals;

constexpr std::int64_t signature_window_seconds = 300;
constexpr std::size_t max_waiting_explanations = 100;
constexpr Duration longest_reconnect_wait = 30s;

Result<> check_signature(const SlackCallback& callback, std::string_view secret, Instant now) {
  const std::string_view stamp = callback.timestamp;
  std::int64_t signed_at = 0;
  std::from_chars(stamp.data(), stamp.data() + stamp.size(), signed_at);
  const std::string expected = "v0=" + to_hex(hmac_sha256(secret, fmt::format("v0:{}:{}", stamp, callback.body)));
  if (!is_same_secret(callback.signature, expected)) {
    return fail(Code::unauthenticated, "the signature is not Slack's", "check signing_secret in the notify file");
  }
  const std::int64_t seconds = to_millis(now) / 1000;
  if (signed_at < seconds - signature_window_seconds || signed_at > seconds + signature_window_seconds) {
    return fail(Code::unauthenticated, "the signature is not from the last five minutes", "check the server's clock");
  }
  return {};
}

// The card may be older than the policy or than a claim, so what it had to show is checked again.
Result<gate::View> cast(gate::Work& work, const Pressed& pressed) {
  const auto held = work.open(pressed.request);
  if (held && held->request.state == approval::State::pending && approval::can_vote(held->request, work.caller) &&
      held->request.revision == pressed.ballot.revision) {
    const auto offer = offer_of(work, held->request, gate::input_for(work, held->request));
    if (!offer) {
      SAYSO_TRY(gate::log_refusal(work, "vote", Code::forbidden, pressed.request));
      return fail(Code::forbidden, "this request can no longer be decided on a card", "open it in Sayso");
    }
  }
  return gate::vote(work, pressed.request, pressed.ballot);
}

constexpr std::string_view unknown_member =
    "your Slack account belongs to nobody in Sayso; ask an admin to add it to the notify file";

}  // namespace

// Private messages that wait to be sent. They are not worth keeping across a restart.
struct SlackClicks::Explanations {
  // They go through the Web API, so a click's `response_url` is never used.
  void add(const std::string& conversation, const std::string& member, std::string_view why) {
    json::Object message = slack_aside(fmt::format("Your click did not count: {}.", why));
    message.set("channel", conversation);
    message.set("user", member);
    if (const std::scoped_lock guard(mutex); waiting.size() < max_waiting_explanations) {
      waiting.push_back(std::move(message));
    }
    added.notify_one();
  }

  std::optional<json::Object> take(const std::stop_token& stop) {
    std::unique_lock guard(mutex);
    added.wait(guard, stop, [&] { return !waiting.empty(); });
    if (stop.stop_requested()) return std::nullopt;
    json::Object message = std::move(waiting.front());
    waiting.pop_front();
    return message;
  }

  std::mutex mutex;
  std::condition_variable_any added;
  std::deque<json::Object> waiting;
};

SlackClicks::SlackClicks(const Context& context) : context_(context), explanations_(std::make_shared<Explanations>()) {}

Result<> SlackClicks::take_callback(const SlackCallback& callback, Instant now) const {
  SAYSO_TRY(check_signature(callback, *context_.config.slack->signing_secret, now));
  // A form is spelled as a query is.
  const net::Pairs form = SAYSO_TRY(net::parse_target(fmt::format("/?{}", callback.body))).query;
  const auto payload = std::ranges::find(form, "payload", &net::Pairs::value_type::first);
  if (payload == form.end()) return invalid("the form has no payload", "use this URL only for the app's interactivity");
  return take_payload(SAYSO_TRY(json::parse(payload->second)));
}

Result<> SlackClicks::take_payload(const json::Value& payload) const {
  const SlackApp& slack = *context_.config.slack;
  // An app installed across an organisation is told only the member's own workspace.
  const json::Value& team = payload["team"].is_null() ? payload["user"]["team_id"] : payload["team"]["id"];
  if (text_of(team) != slack.team || text_of(payload["api_app_id"]) != slack.app) {
    context_.warn("slack_click_refused", {{"detail", "it is for another workspace or app"}});
    return fail(Code::unauthenticated, "the click is for another workspace or app",
                "check team and app in the notify file");
  }
  const json::Array* actions = payload["actions"].if_array();
  if (payload["type"] != "block_actions" || actions == nullptr || actions->size() != 1) return {};
  const auto pressed = read_button(actions->front());
  if (!pressed) return {};

  const std::string member = text_of(payload["user"]["id"]);
  const auto explain = [explanations = explanations_, conversation = text_of(payload["channel"]["id"]),
                        member](std::string_view why) { explanations->add(conversation, member, why); };
  const auto contact = std::ranges::find(context_.config.people, std::optional(member), &Contact::slack);
  if (contact == context_.config.people.end()) {
    explain(unknown_member);
    return {};
  }
  context_.gate.run(
      gate::Access::write, gate::Caller::person_named(contact->person),
      [pressed = *pressed](gate::Work& work) { return cast(work, pressed); },
      [explain](const Result<gate::View>& voted) {
        if (!voted) explain(voted.error().code == Code::unauthenticated ? unknown_member : voted.error().message());
      });
  return {};
}

void SlackClicks::explain_refusals() const {
  Sender sender(context_.config, context_.stop);
  while (const auto message = explanations_->take(context_.stop)) {
    const auto sent = sender.call_slack("chat.postEphemeral", *message);
    if (!sent) context_.warn("slack_explanation_failed", {{"detail", sent.error().error}});
  }
}

void SlackClicks::listen_on_socket() const {
  Sender sender(context_.config, context_.stop);
  std::int64_t failures = 0;
  const auto react = [&](const std::string& text) -> net::Reaction {
    const json::Value envelope = json::parse(text).value_or(json::Value());
    if (envelope["type"] == "hello") failures = 0;
    if (envelope["type"] == "interactive") std::ignore = take_payload(envelope["payload"]);  // It logs a refusal.
    net::Reaction reaction{.hang_up = envelope["type"] == "disconnect"};
    if (const json::Value& id = envelope["envelope_id"]; !id.is_null()) {
      reaction.reply = json::canonical(json::Object{{"envelope_id", id}});
    }
    return reaction;
  };
  while (!context_.stop.stop_requested()) {
    const Sent<std::string> url = sender.open_slack_socket();
    const auto ended =
        url ? net::converse(*url, context_.config.ca_file, context_.stop, react) : std::unexpected(url.error().error);
    if (context_.stop.stop_requested()) return;
    if (!ended) context_.warn("slack_socket_failed", {{"detail", ended.error()}});
    // Slack asks for a new connection every few hours, and clicks are lost until there is one.
    const Duration wait = ended ? 100ms : backoff(++failures, longest_reconnect_wait);
    pause_for(std::max(wait, url ? 0ms : url.error().retry_after.value_or(0ms)), context_.stop);
  }
}

}  // namespace sayso::notify
