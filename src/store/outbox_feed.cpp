#include "store/outbox_feed.hpp"

namespace sayso::store {

std::optional<std::int64_t> outbox_cursor(Transaction& transaction) {
  return transaction.integer("SELECT leaf FROM outbox_cursor");
}

void set_outbox_cursor(Transaction& transaction, std::int64_t leaf) {
  transaction.execute("DELETE FROM outbox_cursor");
  transaction.execute("INSERT INTO outbox_cursor VALUES ($1)", {leaf});
}

std::vector<StoredEvent> notable_events(Transaction& transaction, std::int64_t start, std::int64_t end, Routine routine,
                                        std::int64_t at_most) {
  // Leaves are canonical JSON, in which no string holds a bare quote, so a pattern matches only the member itself.
  constexpr std::string_view not_routine =
      " AND type NOT IN ('claimed', 'outcome', 'step_claimed')"
      " AND (type <> 'proposed' OR entry LIKE '%\"state\":\"pending\"%' OR entry LIKE '%\"secret\":[%')";
  std::vector<StoredEvent> events;
  transaction.each(std::string("SELECT entry, CASE type WHEN 'input' THEN payload END, leaf FROM leaves "
                               "JOIN events ON events.id = event_id WHERE leaf >= $1 AND leaf < $2 "
                               "AND type <> 'refused'")
                       .append(routine == Routine::skip ? not_routine : "")
                       .append(" ORDER BY leaf LIMIT $3"),
                   {start, end, at_most},
                   [&](const Row& row) { events.emplace_back(row.text(0), row.optional_text(1), row.integer(2)); });
  return events;
}

bool note_announcement(Transaction& transaction, const Item& item, std::int64_t revision) {
  return transaction
      .integer(
          "INSERT INTO announcements VALUES ($1, $2, $3, $4, $5) ON CONFLICT (request_id, channel, recipient) "
          "DO UPDATE SET revision = $4, at = $5 WHERE announcements.revision < $4 RETURNING 1",
          {item.request, item.channel, item.recipient, revision, to_millis(item.created_at)})
      .has_value();
}

void forget_announcements(Transaction& transaction, std::string_view request) {
  transaction.execute("DELETE FROM announcements WHERE request_id = $1", {request});
  transaction.execute("DELETE FROM outbox WHERE request_id = $1 AND leaf IS NULL AND topic <> 'card'", {request});
}

std::vector<Item> due_reminders(Transaction& transaction, std::string_view channel, Instant told_by,
                                std::int64_t at_most) {
  std::vector<Item> items;
  transaction.each(
      "SELECT recipient, request_id, agent FROM announcements JOIN requests ON requests.id = request_id "
      "WHERE channel = $1 AND at <= $2 ORDER BY at LIMIT $3",
      {channel, to_millis(told_by), at_most}, [&](const Row& row) {
        items.push_back({.channel = std::string(channel),
                         .recipient = row.text(0),
                         .topic = Topic::reminder,
                         .request = row.text(1),
                         .agent = row.text(2)});
      });
  return items;
}

void note_reminder(Transaction& transaction, const Item& item) {
  transaction.execute("UPDATE announcements SET at = $4 WHERE request_id = $1 AND channel = $2 AND recipient = $3",
                      {item.request, item.channel, item.recipient, to_millis(item.created_at)});
}

void save_card(Transaction& transaction, const Card& card) {
  remove_card(transaction, card.id);
  transaction.execute("INSERT INTO slack_cards VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
                      {card.id, card.channel, card.recipient, card.request, topics.of(card.topic), card.revision,
                       card.input, card.conversation, card.ts, card.shown});
}

void remove_card(Transaction& transaction, std::string_view id) {
  transaction.execute("DELETE FROM slack_cards WHERE id = $1", {id});
}

std::vector<Card> cards_of(Transaction& transaction, std::string_view request) {
  std::vector<Card> cards;
  transaction.each(
      "SELECT id, channel, recipient, topic, revision, input, conversation, ts, shown FROM slack_cards "
      "WHERE request_id = $1 ORDER BY id",
      {request}, [&](const Row& row) {
        cards.push_back({row.text(0), row.text(1), row.text(2), std::string(request),
                         topics.parse(row.bytes(3)).value(), row.integer(4), row.optional_text(5), row.text(6),
                         row.text(7), row.text(8)});
      });
  return cards;
}

std::vector<std::string> requests_with_cards(Transaction& transaction) {
  return transaction.texts("SELECT DISTINCT request_id FROM slack_cards");
}

std::vector<std::string> requests_with_cards(Transaction& transaction, std::string_view agent,
                                             std::string_view root_session) {
  // Cards are few, and a session's requests may be many.
  return transaction.texts(
      "SELECT DISTINCT request_id FROM slack_cards WHERE EXISTS "
      "(SELECT 1 FROM requests LEFT JOIN child_sessions USING (agent, session) "
      "WHERE requests.id = request_id AND agent = $1 AND coalesce(root, session) = $2)",
      {agent, root_session});
}

}  // namespace sayso::store
