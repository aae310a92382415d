#include "server/upkeep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "audit/checkpoint.hpp"
#include "audit/receipt.hpp"
#include "base/text.hpp"
#include "gate/keys.hpp"
#include "gate/retention.hpp"
#include "gate/sequencing.hpp"
#include "identity/key_files.hpp"
#include "server/data_folder.hpp"

namespace sayso::server {
namespace {

// Without the key files, which may be the very thing that is lost or revoked.
template <class UseCase>
auto run_without_keys(const Place& place, gate::Access access, UseCase use_case)
    -> std::invoke_result_t<UseCase, gate::Work&> {
  gate::Gate gate(SAYSO_TRY(open_store(place, MissingStore::refuse)), {.random_bytes = random_bytes});
  return gate.run(access, gate::Caller::local_operator(), std::move(use_case));
}

}  // namespace

Result<std::vector<store::PublicKey>> list_keys(const Place& place) {
  return run_without_keys(place, gate::Access::read,
                          [](gate::Work& work) -> Result<std::vector<store::PublicKey>> { return work.config->keys; });
}

Result<> rotate_keys(const Place& place, std::span<const store::KeyPurpose> purposes, bool are_lost) {
  const auto is_missing = [&](std::string_view name) { return !place.has_file(name); };
  // With a database, nothing else shows that --data has been mistyped.
  if (place.database && !are_lost && std::ranges::any_of(key_file_names, is_missing)) {
    return fail(Code::not_found, fmt::format("{} does not hold the three keys", visible(place.data.string())),
                "give a node's folder; if the keys are gone from every node, add --lost");
  }
  for (const store::KeyPurpose purpose : purposes) {
    // The store hears of it before any node can sign with it. A crash in between leaves only an unused record.
    const auto record = [&](const SigningKey& key) -> Result<> {
      SAYSO_TRY(run_without_keys(place, gate::Access::write, [&](gate::Work& work) -> Result<> {
        gate::add_key(work, purpose,
                      purpose == store::KeyPurpose::audit ? audit::verifier_key(key) : audit::receipt_key_text(key));
        return {};
      }));
      return make_data_folder(place.data);
    };
    SAYSO_TRY(identity::replace_key(place.data / fmt::format("{}.key", store::key_purposes.of(purpose)), record));
  }
  if (!is_missing("vault.key")) return {};
  const SealingKey key = SAYSO_TRY(identity::load_or_create_sealing_key(place.data / "vault.key"));
  return run_without_keys(place, gate::Access::write,
                          [&](gate::Work& work) { return gate::admit_vault_key(work, key, gate::IfUnknown::replace); });
}

Result<store::PublicKey> revoke_key(const Place& place, const std::string& id) {
  return run_without_keys(place, gate::Access::write, [&](gate::Work& work) { return gate::revoke_key(work, id); });
}

Result<std::int64_t> erase_older_than(const Place& place, Duration age) {
  const DataFolder folder = SAYSO_TRY(DataFolder::open(place, MissingStore::refuse));
  const auto caller = gate::Caller::local_operator();
  // Erasure follows the leaves. Its time is fixed now, or on a busy gate it would never be done.
  const Instant before =
      SAYSO_TRY(folder.gate->run(gate::Access::read, caller, [&](gate::Work& work) -> Result<Instant> {
        gate::sequence_all(work);
        return work.now - age;
      }));
  for (std::int64_t requests = 0;;) {
    const gate::Erased erased = SAYSO_TRY(
        folder.gate->run(gate::Access::read, caller, [&](gate::Work& work) { return gate::erase_some(work, before); }));
    requests += erased.requests;
    if (!erased.has_more) return requests;
  }
}

Result<std::int64_t> count_erasable(const Place& place, Duration age) {
  const DataFolder folder = SAYSO_TRY(DataFolder::open(place, MissingStore::refuse));
  std::int64_t requests = 0;
  gate::Erasable page;
  const auto next_page = [&](gate::Work& work) { return gate::count_erasable(work, work.now - age, page.cursor); };
  do {
    page = SAYSO_TRY(folder.gate->run(gate::Access::read, gate::Caller::local_operator(), next_page));
    requests += page.requests;
  } while (page.cursor);
  return requests;
}

}  // namespace sayso::server
