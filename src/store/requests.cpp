#include "store/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "json/canonical.hpp"
#include "store/conditions.hpp"
#include "store/request_codec.hpp"

namespace sayso::store {
namespace {

using approval::Request;
using approval::State;

constexpr std::size_t hash_bytes = 8;

std::string_view short_hash(const Digest& digest) { return digest.bytes().substr(0, hash_bytes); }

// A key is the session, the action, the link and any detail. So one index serves both the proposal and the session's
// history, and a new request usually touches one page of it.
class SessionKeys {
 public:
  SessionKeys(const std::string& agent, const std::string& session)
      : prefix_(short_hash(Digest::of(agent + '\0' + session))) {}
  explicit SessionKeys(const Action& action) : SessionKeys(action.agent(), action.session()) {}

  // Every key of the session lies between these.
  [[nodiscard]] const std::string& first() const { return prefix_; }
  [[nodiscard]] std::string last() const { return prefix_ + std::string(hash_bytes + 1, '\xFF'); }

  [[nodiscard]] std::string of(const Digest& action, Link link,
                               const std::optional<Digest>& detail = std::nullopt) const {
    std::string key;
    key.reserve((3 * hash_bytes) + 1);
    key.append(prefix_).append(short_hash(action)).push_back(static_cast<char>(link));
    if (detail) key += short_hash(*detail);
    return key;
  }

  // A step may leave its arguments open, so a plan is found by its session alone.
  [[nodiscard]] std::string of_plans() const {
    return prefix_ + std::string(hash_bytes, '\0') + static_cast<char>(Link::plan);
  }

 private:
  std::string prefix_;
};

// This one crosses sessions.
std::string key_of_call(const Digest& call_key) {
  return std::string(call_key.bytes().substr(0, 2 * hash_bytes)) + static_cast<char>(Link::call_key);
}

std::vector<Lead> leads(Transaction& transaction, std::string_view sql, std::initializer_list<Param> keys) {
  std::vector<Lead> found;
  transaction.each(sql, keys, [&](const Row& row) {
    found.push_back({static_cast<Link>(row.bytes(0).at(2 * hash_bytes)), row.text(1)});
  });
  std::ranges::sort(found, {}, &Lead::request_id);
  return found;
}

std::vector<Lead> leads_under(Transaction& transaction, const std::string& key) {
  return leads(transaction, "SELECT key, request_id FROM request_keys WHERE key = $1", {Blob{key}});
}

void for_each_missing(const std::vector<std::string>& keys, const std::vector<std::string>& from, const auto& act) {
  for (const std::string& key : keys) {
    if (!std::ranges::binary_search(from, key)) act(key);
  }
}

}  // namespace

Footprint Footprint::of(const Request& request) {
  const SessionKeys session(request.action);
  std::vector<std::string> keys;
  const auto add_keys = [&](const Digest& action) {
    if (request.claim) keys.push_back(session.of(action, Link::attempt, request.claim->attempt));
    if (request.call_id) keys.push_back(session.of(action, Link::call, Digest::of(*request.call_id)));
    if (!request.call_id && request.is_open()) keys.push_back(session.of(action, Link::open));
    if (request.state == State::rejected && !request.lifted) keys.push_back(session.of(action, Link::rejected));
  };
  add_keys(request.action.digest());
  if (request.proposed_digest != request.action.digest()) add_keys(request.proposed_digest);
  if (request.action.is_plan() && request.state == State::approved) keys.push_back(session.of_plans());
  if (keys.empty()) keys.push_back(session.of(request.action.digest(), Link::none));
  if (request.call_key) keys.push_back(key_of_call(*request.call_key));
  std::ranges::sort(keys);
  return {.keys = std::move(keys), .is_stored = true};
}

std::optional<Request> find_request(Transaction& transaction, std::string_view id) {
  return transaction.first(
      "SELECT state, detail, action, result FROM requests WHERE id = $1", {id}, [&](const Row& row) {
        return decode_request({.id = id,
                               .state = row.bytes(0),
                               .detail = row.bytes(1),
                               .action = row.bytes(2),
                               .result = row.is_null(3) ? std::nullopt : std::optional(row.bytes(3))});
      });
}

void save_request(Transaction& transaction, const Request& request, Footprint& footprint) {
  const Action& action = request.action;
  const auto deadline = request.deadline();
  transaction.execute(
      footprint.is_stored
          ? "UPDATE requests SET state = $2, deadline = $3, detail = $4, action = $5, result = $6 WHERE id = $1"
          : "INSERT INTO requests (id, state, deadline, detail, action, result, agent, session, tool) "
            "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
      {request.id, approval::states.of(request.state), deadline ? Param(to_millis(*deadline)) : nullptr,
       encode_detail(request), action.canonical(),
       request.result ? std::optional(json::canonical(*request.result)) : std::nullopt, action.agent(),
       action.session(), action.tool()});

  const Footprint before = std::exchange(footprint, Footprint::of(request));
  for_each_missing(before.keys, footprint.keys, [&](const std::string& key) {
    transaction.execute("DELETE FROM request_keys WHERE key = $1 AND request_id = $2", {Blob{key}, request.id});
  });
  for_each_missing(footprint.keys, before.keys, [&](const std::string& key) {
    transaction.execute("INSERT INTO request_keys VALUES ($1, $2)", {Blob{key}, request.id});
  });
}

std::vector<Lead> find_leads(Transaction& transaction, const approval::Proposal& proposal) {
  const SessionKeys keys(proposal.action);
  const Digest& action = proposal.action.digest();
  const std::string last = keys.of(action, Link::rejected);
  const std::string plans = keys.of_plans();
  // Most actions are new and have no plan, and one statement shows that.
  if (!transaction.integer("SELECT 1 FROM request_keys WHERE key BETWEEN $1 AND $2 UNION ALL "
                           "SELECT 1 FROM request_keys WHERE key = $3 LIMIT 1",
                           {Blob{keys.of(action, Link::attempt)}, Blob{last}, Blob{plans}})) {
    return {};
  }
  const auto call_id = proposal.call_id ? std::optional(Digest::of(*proposal.call_id)) : std::nullopt;
  return leads(transaction,
               "SELECT key, request_id FROM request_keys WHERE key = $1 UNION ALL "
               "SELECT key, request_id FROM request_keys WHERE key = $2 UNION ALL "
               "SELECT key, request_id FROM request_keys WHERE key BETWEEN $3 AND $4 UNION ALL "
               "SELECT key, request_id FROM request_keys WHERE key = $5",
               {Blob{keys.of(action, Link::attempt, proposal.attempt)}, Blob{keys.of(action, Link::call, call_id)},
                Blob{keys.of(action, Link::open)}, Blob{last}, Blob{plans}});
}

std::vector<Lead> find_plan_leads(Transaction& transaction, const Action& action) {
  return leads_under(transaction, SessionKeys(action).of_plans());
}

std::vector<Lead> find_call_leads(Transaction& transaction, const Digest& call_key) {
  return leads_under(transaction, key_of_call(call_key));
}

std::vector<std::string> find_in_session(Transaction& transaction, const std::string& agent, const std::string& session,
                                         std::int64_t at_most) {
  const SessionKeys keys(agent, session);
  return transaction.texts("SELECT DISTINCT request_id FROM request_keys WHERE key BETWEEN $1 AND $2 LIMIT $3",
                           {Blob{keys.first()}, Blob{keys.last()}, at_most});
}

std::vector<std::string> find_earlier_in_session(Transaction& transaction, const Request& request,
                                                 std::int64_t at_most) {
  const SessionKeys keys(request.action);
  return transaction.texts(
      "SELECT DISTINCT request_id FROM request_keys WHERE key BETWEEN $1 AND $2 AND request_id < $3 "
      "ORDER BY request_id DESC LIMIT $4",
      {Blob{keys.first()}, Blob{keys.last()}, request.id, at_most});
}

std::vector<std::string> find_later_in_session(Transaction& transaction, const Request& request, std::int64_t at_most) {
  const SessionKeys keys(request.action);
  return transaction.texts(
      "SELECT DISTINCT request_id FROM request_keys WHERE key BETWEEN $1 AND $2 AND request_id > $3 "
      "ORDER BY request_id LIMIT $4",
      {Blob{keys.first()}, Blob{keys.last()}, request.id, at_most});
}

std::vector<std::string> find_claimed(Transaction& transaction, const Action& action, std::int64_t at_most) {
  const SessionKeys keys(action);
  return transaction.texts(
      "SELECT request_id FROM request_keys WHERE key > $1 AND key < $2 LIMIT $3",
      {Blob{keys.of(action.digest(), Link::attempt)}, Blob{keys.of(action.digest(), Link::call)}, at_most});
}

std::string id_prefix(Instant at) { return fmt::format("{:012x}", std::max<std::int64_t>(to_millis(at), 0)); }

std::int64_t count_pending(Transaction& transaction, std::string_view agent, std::int64_t at_most) {
  return transaction
      .integer(
          "SELECT count(*) FROM (SELECT 1 FROM requests WHERE agent = $1 AND state = 'pending' LIMIT $2) AS some_rows",
          {agent, at_most})
      .value();
}

std::vector<std::string> find_overdue(Transaction& transaction, Instant now, std::int64_t at_most) {
  return transaction.texts(fmt::format("SELECT id FROM requests WHERE deadline <= $1 ORDER BY deadline LIMIT $2{}",
                                       transaction.dialect().skip_locked),
                           {to_millis(now), at_most});
}

std::vector<std::string> find_request_ids(Transaction& transaction, const RequestFilter& filter, std::size_t at_most) {
  const auto state = filter.state ? std::optional(approval::states.of(*filter.state)) : std::nullopt;
  const auto id_pattern = filter.id_suffix ? std::optional("%" + *filter.id_suffix) : std::nullopt;
  const auto first_id = filter.since ? std::optional(id_prefix(*filter.since)) : std::nullopt;
  const auto end_id = filter.until ? std::optional(id_prefix(*filter.until + Duration(1))) : std::nullopt;
  const auto unwanted_tool = filter.without_questions ? std::optional(Action::question_tool) : std::nullopt;
  Conditions where;
  where.add("state =", state);
  where.add("agent =", filter.agent);
  where.add("session =", filter.session);
  where.add("tool =", filter.tool);
  where.add("tool <>", unwanted_tool);
  where.add("id LIKE", id_pattern);
  where.add("id >=", first_id);
  where.add("id <", end_id);
  where.add(filter.newest_first ? "id <" : "id >", filter.cursor);
  std::vector<std::string> ids;
  transaction.run(fmt::format("SELECT id FROM requests{} ORDER BY id {} LIMIT {}", where.sql(),
                              filter.newest_first ? "DESC" : "ASC", at_most),
                  where.params(), [&](const Row& row) { return ids.push_back(row.text(0)), true; });
  return ids;
}

}  // namespace sayso::store
