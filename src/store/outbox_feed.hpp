// What fills the outbox: a cursor over the audit log, and the memory of who was told what.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/log.hpp"
#include "store/outbox.hpp"

namespace sayso::store {

[[nodiscard]] std::optional<std::int64_t> outbox_cursor(Transaction& transaction);
void set_outbox_cursor(Transaction& transaction, std::int64_t leaf);

// Allowed and denied proposals, claims and outcomes make up nearly all of a busy log, and ask nothing of anybody.
// A proposal with secrets is never routine.
enum class Routine { skip, include };
// Events among the leaves from `start` and before `end`, without refusals. Only an `input` has its payload.
[[nodiscard]] std::vector<StoredEvent> notable_events(Transaction& transaction, std::int64_t start, std::int64_t end,
                                                      Routine routine, std::int64_t at_most);

// Records that the item tells of that revision. False, with nothing changed, where its recipient was told already.
bool note_announcement(Transaction& transaction, const Item& item, std::int64_t revision);
// Also removes the announcements that still wait.
void forget_announcements(Transaction& transaction, std::string_view request);
// Reminders, with no id yet, for those last told no later than `told_by`.
[[nodiscard]] std::vector<Item> due_reminders(Transaction& transaction, std::string_view channel, Instant told_by,
                                              std::int64_t at_most);
void note_reminder(Transaction& transaction, const Item& item);

// A Slack message about one revision of a request.
struct Card {
  std::string id;
  std::string channel;
  std::string recipient;
  std::string request;
  Topic topic = Topic::asked;
  std::int64_t revision = 0;
  std::optional<std::string> input;  // What its buttons say of the user's input. Absent where it has none.
  std::string conversation;
  std::string ts;
  std::string shown;  // The digest of what it says.
};
void save_card(Transaction& transaction, const Card& card);
void remove_card(Transaction& transaction, std::string_view id);
[[nodiscard]] std::vector<Card> cards_of(Transaction& transaction, std::string_view request);
// The ids of the requests that have a card: all of them, or those of one session and its children.
[[nodiscard]] std::vector<std::string> requests_with_cards(Transaction& transaction);
[[nodiscard]] std::vector<std::string> requests_with_cards(Transaction& transaction, std::string_view agent,
                                                           std::string_view root_session);

}  // namespace sayso::store
