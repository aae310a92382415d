#include "notify/letter.hpp"

#include <algorithm>

#include "approval/quorum.hpp"
#include "gate/inputs.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "notify/routing.hpp"
#include "notify/slack_card.hpp"
#include "notify/slack_offer.hpp"
#include "notify/webhook.hpp"

namespace sayso::notify {
namespace {

using approval::Request;
using store::Card;
using store::Item;
using store::Topic;

std::string digest_of(const json::Object& message) { return Digest::of(json::canonical(message)).text(); }

// Buttons that vouch for an earlier input could only be refused.
bool has_old_input(const Card& card, const std::optional<store::Input>& input) {
  return card.input && *card.input != (input ? input->digest.text() : std::string(approval::no_input));
}

class Writer {
 public:
  Writer(gate::Work& work, const Config& config, const Channel& channel)
      : work_(work), config_(config), channel_(channel) {}

  Letter event(const Item& item) {
    if (!item.leaf) return NothingToSay{};  // It only marks a loss.
    const auto leaf = static_cast<std::uint64_t>(*item.leaf);
    const std::string entry = store::read_leaves(work_.transaction, leaf, leaf + 1, false, 0).at(0).entry;
    return WebhookEvent{webhook_body(json::parse(entry, json::max_wrapped_depth).value().as_object(), *item.leaf,
                                     request_of(item), *work_.config, config_.public_url)};
  }

  Letter announcement(std::span<const Item> items) {
    std::vector<Item> current;
    std::ranges::copy_if(items, std::back_inserter(current), [&](const Item& item) {
      return is_awaited(channel_, item.recipient, request_of(item), work_.config->people);
    });
    auto addresses = config_.addresses_of(channel_, items.front().recipient);
    if (current.empty() || addresses.empty()) return NothingToSay{};
    if (current.size() > 1) return PlainNotice{std::move(addresses), notice_of_flood(current, config_.public_url)};

    const Item& item = current.front();
    const Request request = request_of(item);
    Notice notice = notice_of(item.topic, request, *work_.config, config_.public_url);
    if (channel_.type == ChannelType::slack) {
      const auto input = gate::input_for(work_, request);
      if (!has_current_card(item, request, input)) return new_card(item, request, input, addresses.front());
      if (item.topic == Topic::asked || item.topic == Topic::changed || item.topic == Topic::input) {
        return NothingToSay{};
      }
    }
    return PlainNotice{std::move(addresses), std::move(notice)};
  }

  Letter update(const Item& item) {
    const std::vector<Card> cards = store::cards_of(work_.transaction, item.request);
    const auto card = std::ranges::find(cards, item.recipient, &Card::id);
    if (card == cards.end()) return NothingToSay{};
    CardUpdate update = updated(*card, request_of(item));
    update.card.shown = digest_of(update.message);
    if (update.card.shown == card->shown) return NothingToSay{};
    update.message.set("channel", card->conversation);
    update.message.set("ts", card->ts);
    return update;
  }

 private:
  Request request_of(const Item& item) { return work_.open(item.request).value().request; }

  bool has_current_card(const Item& item, const Request& request, const std::optional<store::Input>& input) {
    return std::ranges::any_of(store::cards_of(work_.transaction, request.id), [&](const Card& card) {
      return card.channel == item.channel && card.recipient == item.recipient && card.revision == request.revision &&
             !has_old_input(card, input);
    });
  }

  // Sets what the card's buttons vouch for, if it has any.
  json::Object face_of(Card& card, const Request& request, const std::optional<store::Input>& input) const {
    const Notice notice = notice_of(card.topic, request, *work_.config, config_.public_url);
    card.input.reset();
    if (!config_.slack->takes_clicks()) return slack_message(notice);
    if (input && !channel_.shows_input) {
      return slack_message(notice, "What the user said is not shown here, so decide it in Sayso.");
    }
    const auto offer = offer_of(work_, request, input);
    if (!offer) return slack_message(notice, offer.error());
    card.input = offer->input;
    return slack_message(notice, *offer);
  }

  NewCard new_card(const Item& item, const Request& request, const std::optional<store::Input>& input,
                   const std::string& address) const {
    Card card{.id = item.id,
              .channel = item.channel,
              .recipient = item.recipient,
              .request = request.id,
              .topic = item.topic,
              .revision = request.revision};
    json::Object message = face_of(card, request, input);
    card.shown = digest_of(message);
    message.set("channel", address);
    return {std::move(card), std::move(message)};
  }

  // What a button approves never changes under somebody's finger: such a card is closed, and another is posted.
  CardUpdate updated(Card card, const Request& request) const {
    const Notice notice = notice_of(card.topic, request, *work_.config, config_.public_url);
    const auto closed = [&](std::string heading, std::string_view remark) {
      return CardUpdate{card, slack_message({.heading = std::move(heading), .url = notice.url}, remark), true};
    };
    if (!card.recipient.empty()) {
      const approval::Principal* person = work_.config->person_named(card.recipient);
      if (person == nullptr || !approval::can_see(request, *person)) return closed("No longer yours to decide", "");
    }
    if (request.state != approval::State::pending) return {card, slack_message(notice), true};
    if (request.revision != card.revision) return closed("Out of date", "The request has changed since this card.");

    const auto input = gate::input_for(work_, request);
    if (has_old_input(card, input)) {
      CardUpdate update = closed("Out of date", "The user has said more since this card.");
      update.successor = Item{.channel = card.channel,
                              .recipient = card.recipient,
                              .topic = Topic::input,
                              .request = request.id,
                              .agent = request.action.agent()};
      return update;
    }
    json::Object message = face_of(card, request, input);
    return {std::move(card), std::move(message)};
  }

  gate::Work& work_;
  const Config& config_;
  const Channel& channel_;
};

}  // namespace

Letter write_letter(gate::Work& work, const Config& config, const Channel& channel, std::span<const Item> items) {
  Writer writer(work, config, channel);
  if (items.front().topic == Topic::event) return writer.event(items.front());
  if (items.front().topic == Topic::card) return writer.update(items.front());
  return writer.announcement(items);
}

}  // namespace sayso::notify
