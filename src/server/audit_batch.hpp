// A stretch of the audit log, as its streams send it.
#pragma once

#include <string>
#include <vector>

#include "gate/work.hpp"

namespace sayso::server {

struct Batch {
  std::uint64_t start = 0;
  std::vector<std::string> entries;
  Hash root{};  // Of the log up to its last entry.
  bool is_short_of_head = false;

  [[nodiscard]] std::uint64_t end() const { return start + entries.size(); }
};

[[nodiscard]] Result<Batch> batch_from(gate::Work& work, std::uint64_t start);

}  // namespace sayso::server
