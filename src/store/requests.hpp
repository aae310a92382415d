#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "approval/judging.hpp"
#include "approval/request.hpp"
#include "store/database.hpp"

namespace sayso::store {

// The ways in which a proposal may find an earlier request for its action. A request with no other has `none`, so that
// its session can still find it.
enum class Link : char {
  attempt = 'a',
  call = 'c',
  none = 'm',
  open = 'o',
  rejected = 'r',
  plan = 's',  // An approved plan of the same session.
  call_key = 'x'
};

// What the store holds of a request beside its row. `save_request` needs it to know what has changed.
struct Footprint {
  std::vector<std::string> keys;  // Sorted.
  bool is_stored = false;

  [[nodiscard]] static Footprint of(const approval::Request& request);
};

[[nodiscard]] std::optional<approval::Request> find_request(Transaction& transaction, std::string_view id);

// Inserts or updates, and brings `footprint` up to date.
void save_request(Transaction& transaction, const approval::Request& request, Footprint& footprint);

struct Lead {
  Link link;
  std::string request_id;
};
// Requests that the proposal may belong to, oldest first. Keys are shortened hashes, so the caller checks each.
[[nodiscard]] std::vector<Lead> find_leads(Transaction& transaction, const approval::Proposal& proposal);
// The same, for the approved plans of the action's session.
[[nodiscard]] std::vector<Lead> find_plan_leads(Transaction& transaction, const Action& action);
// The same, for the requests of one exclusive call.
[[nodiscard]] std::vector<Lead> find_call_leads(Transaction& transaction, const Digest& call_key);
// The same, newest first, for what the session proposed before the request.
[[nodiscard]] std::vector<std::string> find_earlier_in_session(Transaction& transaction,
                                                               const approval::Request& request, std::int64_t at_most);
// The same, oldest first, for what it proposed after.
[[nodiscard]] std::vector<std::string> find_later_in_session(Transaction& transaction, const approval::Request& request,
                                                             std::int64_t at_most);

// Some of the claimed requests that answer to the action.
[[nodiscard]] std::vector<std::string> find_claimed(Transaction& transaction, const Action& action,
                                                    std::int64_t at_most);

// How the id of a request made at that time begins.
[[nodiscard]] std::string id_prefix(Instant at);

// Counts no further than `at_most`.
[[nodiscard]] std::int64_t count_pending(Transaction& transaction, std::string_view agent, std::int64_t at_most);
[[nodiscard]] std::vector<std::string> find_overdue(Transaction& transaction, Instant now, std::int64_t at_most);

// In no order.
[[nodiscard]] std::vector<std::string> find_in_session(Transaction& transaction, const std::string& agent,
                                                       const std::string& session, std::int64_t at_most);

struct RequestFilter {
  std::optional<approval::State> state;
  std::optional<std::string> agent;
  std::optional<std::string> session;
  std::optional<std::string> tool;
  std::optional<std::string> id_suffix;  // Hex digits.
  std::optional<Instant> since;          // Of its creation.
  std::optional<Instant> until;
  bool without_questions = false;
  bool newest_first = false;
  std::optional<std::string> cursor;  // The last id of the page before.
};
[[nodiscard]] std::vector<std::string> find_request_ids(Transaction& transaction, const RequestFilter& filter,
                                                        std::size_t at_most);

}  // namespace sayso::store
