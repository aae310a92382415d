#pragma once

#include <cstdint>

#include "gate/work.hpp"

namespace sayso::gate {

struct Erased {
  std::int64_t requests = 0;
  bool has_more = false;
};

// Erases what was said and sent in some of the requests that ended before that time, and the prompts of that age.
// Leaves, digests and the keys that recognise a repeated call all stay.
[[nodiscard]] Result<Erased> erase_some(Work& work, Instant before);

// How many requests that would erase, among some of those after `cursor`.
struct Erasable {
  std::int64_t requests = 0;
  std::optional<std::string> cursor;  // Nothing after the last.
};
[[nodiscard]] Result<Erasable> count_erasable(Work& work, Instant before, std::optional<std::string> cursor);

}  // namespace sayso::gate
