// What only the operator of the machine may do to a store, and no route offers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/place.hpp"
#include "store/config.hpp"

namespace sayso::server {

// Newest first.
[[nodiscard]] Result<std::vector<store::PublicKey>> list_keys(const Place& place);
// Records a new key for each purpose, and puts it in the data folder. A node signs with it from its next start.
[[nodiscard]] Result<> rotate_keys(const Place& place, std::span<const store::KeyPurpose> purposes, bool are_lost);
[[nodiscard]] Result<store::PublicKey> revoke_key(const Place& place, const std::string& id);

// Returns the number of requests that it erased.
[[nodiscard]] Result<std::int64_t> erase_older_than(const Place& place, Duration age);
// The number that it would erase.
[[nodiscard]] Result<std::int64_t> count_erasable(const Place& place, Duration age);

}  // namespace sayso::server
