#include "server/data_folder.hpp"

#include <fmt/format.h>

#include "audit/checkpoint.hpp"
#include "audit/receipt.hpp"
#include "base/text.hpp"
#include "gate/keys.hpp"
#include "identity/key_files.hpp"

namespace sayso::server {
namespace {

// Forgetting --database must not start a second, empty gate under the first one's keys.
Result<> check_store_is_meant(const Place& place) {
  if (place.database || !place.has_file("audit.key") || place.has_file(store_file_name)) return {};
  return fail(Code::not_found, fmt::format("{} holds keys but no store", visible(place.data.string())),
              "give --database if the store is in PostgreSQL; to start a new gate, use an empty folder");
}

// A node that made keys of its own would sign, and seal, what the other nodes cannot check or open.
Result<> check_keys_were_given(const Place& place) {
  for (const std::string_view name : key_file_names) {
    if (place.has_file(name)) continue;
    return fail(Code::not_found,
                fmt::format("the database has its keys, and {} lacks {}", visible(place.data.string()), name),
                "copy the three .key files from another node; if they are lost, run `sayso keys rotate --lost`");
  }
  return {};
}

}  // namespace

Result<DataFolder> DataFolder::open(const Place& place, MissingStore missing, gate::Settings settings) {
  // The store comes first, so that one that is refused has nothing written beside it.
  SAYSO_TRY(check_store_is_meant(place));
  auto database = SAYSO_TRY(open_store_in_service(place, missing));
  bool has_keys = false;
  SAYSO_TRY(
      database->read_now([&](store::Transaction& snapshot) { has_keys = !store::read_public_keys(snapshot).empty(); }));
  if (place.database && !has_keys && place.has_file(store_file_name)) {
    return fail(Code::not_found,
                fmt::format("the database is empty, and {} holds a store", visible(place.data.string())),
                "move that store with `sayso migrate`; to start a new gate, use an empty folder");
  }
  if (place.database) SAYSO_TRY(has_keys ? check_keys_were_given(place) : make_data_folder(place.data));

  settings.random_bytes = random_bytes;
  settings.vault_key =
      std::make_shared<const SealingKey>(SAYSO_TRY(identity::load_or_create_sealing_key(place.data / "vault.key")));
  const SigningKey receipt_key = SAYSO_TRY(identity::load_or_create_key(place.data / "receipt.key"));
  const SigningKey audit_key = SAYSO_TRY(identity::load_or_create_key(place.data / "audit.key"));
  settings.receipt_key = audit::receipt_key_text(receipt_key);
  DataFolder folder{.gate = std::make_unique<gate::Gate>(std::move(database), std::move(settings)),
                    .receipt_key = receipt_key,
                    .audit_key = audit_key};

  SAYSO_TRY(folder.gate->run(gate::Access::read, gate::Caller::system(), [&](gate::Work& work) -> Result<> {
    folder.voided = SAYSO_TRY(gate::void_if_stale(work));
    gate::IfUnknown if_unknown = place.database ? gate::IfUnknown::refuse : gate::IfUnknown::replace;
    if (folder.voided) if_unknown = gate::IfUnknown::add;  // A backup may be older than the keys.
    const bool audit =
        SAYSO_TRY(gate::admit_key(work, store::KeyPurpose::audit, audit::verifier_key(audit_key), if_unknown));
    const bool receipt =
        SAYSO_TRY(gate::admit_key(work, store::KeyPurpose::receipt, audit::receipt_key_text(receipt_key), if_unknown));
    folder.has_replaced_key = audit || receipt;
    return gate::admit_vault_key(work, *work.settings.vault_key, if_unknown);
  }));
  return folder;
}

}  // namespace sayso::server
