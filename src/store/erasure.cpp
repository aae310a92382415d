#include "store/erasure.hpp"

#include <fmt/format.h>

#include "store/requests.hpp"

namespace sayso::store {
namespace {

// Both tables are in the order of time, or nearly, so only their heads are looked at. A session's last prompt stays
// while people have yet to decide on one of its requests, or of a child's.
constexpr std::string_view old_inputs =
    "SELECT id FROM ("
    "  SELECT id, at FROM inputs WHERE at >= $1"
    "  OR EXISTS (SELECT 1 FROM inputs AS later"
    "             WHERE later.agent = inputs.agent AND later.session = inputs.session AND later.id > inputs.id)"
    "  OR (agent, session) NOT IN (SELECT agent, coalesce(root, session) FROM requests"
    "                              LEFT JOIN child_sessions USING (agent, session) WHERE state = 'pending')"
    "  ORDER BY id LIMIT 500) AS oldest "
    "WHERE at < $1";
// A grant that was revoked or used up has no time of ending, so it is as old as its id.
constexpr std::string_view old_grants = "SELECT id FROM grants WHERE id < $2 AND ends_at < $1 LIMIT 500";

}  // namespace

std::vector<AgedEvent> events_from_leaf(Transaction& transaction, std::int64_t first, std::int64_t at_most) {
  std::vector<AgedEvent> events;
  transaction.each(
      "SELECT id, at, type, request_id, payload IS NOT NULL FROM leaves JOIN events ON events.id = event_id "
      "WHERE leaf >= $1 AND leaf < $2 ORDER BY leaf",
      {first, first + at_most}, [&](const Row& row) {
        events.push_back(
            {row.integer(0), from_millis(row.integer(1)), row.text(2), row.optional_text(3), row.integer(4) != 0});
      });
  return events;
}

void erase_payload(Transaction& transaction, std::int64_t event_id) {
  transaction.execute("UPDATE events SET payload = NULL WHERE id = $1", {event_id});
}

void erase_around_request(Transaction& transaction, std::string_view id) {
  transaction.execute("UPDATE events SET payload = NULL WHERE request_id = $1 AND payload IS NOT NULL", {id});
  transaction.execute("DELETE FROM attachments WHERE request_id = $1", {id});
  transaction.execute("DELETE FROM run_checkpoints WHERE request_id = $1", {id});
}

bool has_old_rows(Transaction& transaction, Instant before) {
  return transaction.integer(old_inputs, {to_millis(before)}) ||
         transaction.text(old_grants, {to_millis(before), id_prefix(before)});
}

void remove_old_rows(Transaction& transaction, Instant before) {
  transaction.execute(fmt::format("DELETE FROM inputs WHERE id IN ({})", old_inputs), {to_millis(before)});
  transaction.execute(fmt::format("DELETE FROM grants WHERE id IN ({})", old_grants),
                      {to_millis(before), id_prefix(before)});
}

}  // namespace sayso::store
