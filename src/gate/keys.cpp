#include "gate/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/sealing.hpp"
#include "base/text.hpp"
#include "store/notes.hpp"

namespace sayso::gate {
namespace {

const store::PublicKey* newest_key(const Config& config, store::KeyPurpose purpose) {
  const auto found = std::ranges::find(config.keys, purpose, &store::PublicKey::purpose);
  return found != config.keys.end() ? &*found : nullptr;
}

const store::PublicKey* find_key(const Config& config, std::string_view text) {
  const auto found = std::ranges::find(config.keys, text, &store::PublicKey::text);
  return found != config.keys.end() ? &*found : nullptr;
}

void record_key(Work& work, std::string_view event, const store::PublicKey& key) {
  if (!work.can_write()) return;
  store::save_public_key(work.transaction, key);
  work.log_config_change(event, {{"key", key.text}, {"purpose", store::key_purposes.of(key.purpose)}});
}

}  // namespace

std::string id_of(const store::PublicKey& key) { return to_hex(Digest::of(key.text).bytes().substr(0, 8)); }

Result<> check_not_revoked(const Config& config, std::string_view text) {
  if (const store::PublicKey* key = find_key(config, text); key == nullptr || !key->revoked_at) return {};
  return fail(Code::unavailable, "this node signs with a revoked key", "give it the new keys, and restart it");
}

void add_key(Work& work, store::KeyPurpose purpose, const std::string& text) {
  // It must sort as the newest, even if the clock was set back.
  const store::PublicKey* last = newest_key(*work.config, purpose);
  record_key(work, "key_added",
             {purpose, text, last != nullptr ? std::max(work.now, last->added_at + Duration(1)) : work.now, {}});
}

Result<bool> admit_key(Work& work, store::KeyPurpose purpose, const std::string& text, IfUnknown if_unknown) {
  const store::PublicKey* known = find_key(*work.config, text);
  if (known != nullptr && !known->revoked_at) return false;
  const bool is_first = newest_key(*work.config, purpose) == nullptr;
  if (known != nullptr || (!is_first && if_unknown == IfUnknown::refuse)) {
    return fail(Code::unavailable,
                fmt::format("{}.key {}", store::key_purposes.of(purpose),
                            known != nullptr ? "has been revoked" : "is not a key of this store"),
                "copy the key files from a node that works, or else make new ones with `sayso keys rotate`");
  }
  add_key(work, purpose, text);
  for (store::PublicKey earlier : work.config->keys) {
    if (if_unknown != IfUnknown::replace || purpose != store::KeyPurpose::receipt || earlier.purpose != purpose ||
        earlier.revoked_at)
      continue;
    earlier.revoked_at = work.now;
    record_key(work, "key_revoked", earlier);
  }
  return !is_first;
}

Result<> admit_vault_key(Work& work, const SealingKey& key, IfUnknown if_unknown) {
  constexpr std::string_view owner = "sample";
  work.lock("vault sample", "");
  const auto sample = store::read_note(work.transaction, store::Note::vault_sample);
  if (sample && key.open(from_hex(*sample).value_or(""), owner)) return {};
  if (sample && if_unknown == IfUnknown::refuse) {
    return fail(Code::unavailable, "vault.key is not a key of this store",
                "copy it from a node that works; if it is lost, remove this one and run `sayso keys rotate --lost`");
  }
  if (work.can_write()) {
    store::set_note(work.transaction, store::Note::vault_sample,
                    to_hex(key.seal("", owner, work.settings.random_bytes(SealingKey::nonce_size))));
  }
  return {};
}

Result<store::PublicKey> revoke_key(Work& work, std::string_view id) {
  const auto found = std::ranges::find(work.config->keys, id, id_of);
  if (found == work.config->keys.end())
    return fail(Code::not_found, fmt::format("there is no key {}", in_quotes(id)), "see `sayso keys list`");
  if (&*found == newest_key(*work.config, found->purpose))
    return invalid("that key is the one in use", "run `sayso keys rotate` first, and restart every node");
  store::PublicKey key = *found;
  if (key.revoked_at) return key;
  key.revoked_at = work.now;
  record_key(work, "key_revoked", key);
  return key;
}

}  // namespace sayso::gate
