// The record of public keys. The secret halves never reach the store.
#pragma once

#include <string>
#include <string_view>

#include "gate/work.hpp"

namespace sayso::gate {

// 16 hex digits, by which an operator names a key.
[[nodiscard]] std::string id_of(const store::PublicKey& key);

// Of a key that this node signs with.
[[nodiscard]] Result<> check_not_revoked(const Config& config, std::string_view text);

void add_key(Work& work, store::KeyPurpose purpose, const std::string& text);

enum class IfUnknown {
  refuse,
  add,
  replace,  // Also revokes the earlier receipt keys: a key file is swapped by hand when it is lost or stolen.
};
// Checks a key that this process means to sign with. The first of a purpose is always recorded.
// Returns whether it takes the place of another.
[[nodiscard]] Result<bool> admit_key(Work& work, store::KeyPurpose purpose, const std::string& text,
                                     IfUnknown if_unknown);

// The same for the key that seals masked values. A node with another would write over what the rest have sealed.
[[nodiscard]] Result<> admit_vault_key(Work& work, const SealingKey& key, IfUnknown if_unknown);

// The newest key of a purpose cannot be revoked, since there would be nothing to sign with.
[[nodiscard]] Result<store::PublicKey> revoke_key(Work& work, std::string_view id);

}  // namespace sayso::gate
