#include "store/child_sessions.hpp"

#include "json/canonical.hpp"
#include "json/parse.hpp"

namespace sayso::store {

void add_child_session(Transaction& transaction, std::string_view agent, std::string_view session,
                       const policy::Lineage& lineage, Instant now) {
  const json::Object stored{{"ancestors", lineage.ancestors},
                            {"ceilings", json::Array(lineage.ceilings.begin(), lineage.ceilings.end())}};
  transaction.execute(
      "INSERT INTO child_sessions (agent, session, root, lineage, created_at) VALUES ($1, $2, $3, $4, $5)",
      {agent, session, lineage.ancestors.back(), json::canonical(stored), to_millis(now)});
}

std::optional<policy::Lineage> find_lineage(Transaction& transaction, std::string_view agent,
                                            std::string_view session) {
  return transaction.first("SELECT lineage FROM child_sessions WHERE agent = $1 AND session = $2", {agent, session},
                           [](const Row& row) {
                             const json::Value stored = json::parse(row.bytes(0)).value();
                             policy::Lineage lineage{.ancestors = stored["ancestors"].as_strings()};
                             for (const json::Value& globs : stored["ceilings"].as_array())
                               lineage.ceilings.push_back(globs.as_strings());
                             return lineage;
                           });
}

std::vector<std::string> sessions_under(Transaction& transaction, std::string_view agent, std::string_view root,
                                        std::int64_t at_most) {
  return transaction.texts("SELECT session FROM child_sessions WHERE agent = $1 AND root = $2 LIMIT $3",
                           {agent, root, at_most});
}

}  // namespace sayso::store
