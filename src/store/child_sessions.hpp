#pragma once

#include <optional>
#include <string_view>

#include "policy/lineage.hpp"
#include "store/database.hpp"

namespace sayso::store {

// A child's lineage never changes.
void add_child_session(Transaction& transaction, std::string_view agent, std::string_view session,
                       const policy::Lineage& lineage, Instant now);
[[nodiscard]] std::optional<policy::Lineage> find_lineage(Transaction& transaction, std::string_view agent,
                                                          std::string_view session);

// The root's children, of every generation.
[[nodiscard]] std::vector<std::string> sessions_under(Transaction& transaction, std::string_view agent,
                                                      std::string_view root, std::int64_t at_most);

}  // namespace sayso::store
