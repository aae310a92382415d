// The commands that look after a store and its keys. They never go through a server.
#include "server/upkeep.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/views.hpp"
#include "gate/keys.hpp"
#include "server/transfer.hpp"

namespace sayso::cli {
namespace {

struct UpkeepFlags {
  std::string folder;
  Setting backup;
  bool in_place = false;
  bool keys_are_lost = false;
  bool dry_run = false;
  Duration age{};
  std::vector<store::KeyPurpose> purposes{store::KeyPurpose::receipt, store::KeyPurpose::audit};
  std::string key_id;
};

Result<> report_transfer(const Console& console, const Result<server::Transferred>& outcome, std::string_view done) {
  const server::Transferred transferred = SAYSO_TRY(outcome);
  json::Object document{{"events", transferred.events}};
  Lines lines;
  if (!done.empty())
    lines.push_back(Line(fmt::format(fmt::runtime(done), counted(transferred.events, "event"))).prose());
  if (const auto& voided = transferred.voided) {
    document.merge({{"closed_requests", voided->requests}, {"frozen", true}, {"revoked_grants", voided->grants}});
    lines.push_back(Line(fmt::format("Closed {} and revoked {}, since they may have been used after the copy was made.",
                                     counted(voided->requests, "open request"), counted(voided->grants, "grant")))
                        .prose());
    lines.push_back((Line("The gate is frozen. ", Style::warning) +
                     "Repeat any later change to people, tokens, keys and the policy, then run `sayso thaw --all`.")
                        .prose());
  }
  return console.report(document, lines);
}

Result<> show_keys(const Console& console, const GateChoice& gate) {
  json::Array listed;
  std::vector<Lines> rows;
  std::vector<store::KeyPurpose> seen;
  for (const store::PublicKey& key : SAYSO_TRY(server::list_keys(gate.place()))) {
    const bool is_newest = std::ranges::count(seen, key.purpose) == 0;
    seen.push_back(key.purpose);
    const std::string_view unrevoked = is_newest ? "current" : "retired";
    const std::string_view standing = key.revoked_at ? "revoked" : unrevoked;
    const std::string_view purpose = store::key_purposes.of(key.purpose);
    listed.emplace_back(json::Object{{"added_at", format_instant(key.added_at)},
                                     {"id", gate::id_of(key)},
                                     {"key", key.text},
                                     {"purpose", purpose},
                                     {"standing", standing}});
    rows.push_back({bold(gate::id_of(key)), purpose, standing, to_the_second(format_instant(key.added_at))});
  }
  return console.report(json::Object{{"keys", listed}},
                        table({"ID", "SIGNS", "STANDING", "ADDED"}, rows, Console::output_width()));
}

void add_key_commands(const Command& keys, const std::shared_ptr<UpkeepFlags>& flags) {
  keys.add("list", "List the public keys, old and new", {"sayso keys list --data ./data"})
      .store_flags()
      .runs(show_keys);
  keys.add("rotate", "Make new signing keys; the old ones still verify",
           {"sayso keys rotate --data ./data", "sayso keys rotate receipt --data ./data"})
      .choice("KEY", "receipt or audit (default: both)", store::key_purposes.all,
              [flags](const std::string& word) { flags->purposes = {store::key_purposes.parse(word).value()}; })
      .flag("--lost", "The key files are gone from every node", flags->keys_are_lost)
      .store_flags()
      .runs([flags](const Console& console, const GateChoice& gate) -> Result<> {
        SAYSO_TRY(server::rotate_keys(gate.place(), flags->purposes, flags->keys_are_lost));
        SAYSO_TRY(show_keys(console, gate));
        console.remark(dim("Copy the .key files to every other node, and restart each node in turn."));
        return {};
      });
  keys.add("revoke", "Stop vouching for an old key", {"sayso keys revoke 5c1e07a94b2d8f36 --data ./data"})
      .required("ID", "", "From `sayso keys list`", flags->key_id)
      .store_flags()
      .runs([flags](const Console& console, const GateChoice& gate) -> Result<> {
        SAYSO_TRY(server::revoke_key(gate.place(), flags->key_id));
        return show_keys(console, gate);
      });
}

}  // namespace

void add_upkeep_commands(const Command& parent) {
  const auto flags = std::make_shared<UpkeepFlags>();
  parent.add("backup", "Copy the store and keys, while the gate runs", {"sayso backup backups/monday --data ./data"})
      .required("FOLDER", "", "A new folder", flags->folder)
      .store_flags()
      .runs([flags](const Console& console, const GateChoice& gate) {
        return report_transfer(console, server::back_up(gate.place(), flags->folder),
                               "Backed up {}, and the secret keys.");
      });
  parent
      .add("restore", "Bring a backup back, with nothing left to spend",
           {"sayso restore backups/monday --data ./new-data", "sayso restore --in-place --data ./data"})
      .option("FOLDER", "", "What `sayso backup` wrote", flags->backup)
      .flag("--in-place", "The store was restored with other tools", flags->in_place)
      .excludes("--in-place", {"FOLDER"})
      .requires_one_of({"FOLDER", "--in-place"})
      .store_flags()
      .runs([flags](const Console& console, const GateChoice& gate) {
        if (flags->in_place) return report_transfer(console, server::restore_in_place(gate.place()), "");
        return report_transfer(console, server::restore(*flags->backup, gate.place()), "Restored {}.");
      });
  parent
      .add("migrate", "Move the store from SQLite to PostgreSQL",
           {"sayso migrate --data ./data --database postgres://sayso@db.example.com/sayso"})
      .store_flags()
      .runs([](const Console& console, const GateChoice& gate) {
        return report_transfer(console, server::move_to_postgres(gate.place()),
                               "Moved {}. The SQLite file is out of use: give --database to each node and each backup. "
                               "Once that works, delete sayso.db*, which retention no longer reaches.");
      });
  parent.add("erase", "Erase old arguments and results; proofs stay", {"sayso erase --older-than 90d --data ./data"})
      .duration("--older-than", "Of requests that ended this long ago", into(flags->age))
      .mandatory()
      .flag("--dry-run", "Only count what would be erased", flags->dry_run)
      .store_flags()
      .runs([flags](const Console& console, const GateChoice& gate) -> Result<> {
        const auto walk = flags->dry_run ? server::count_erasable : server::erase_older_than;
        const std::int64_t requests = SAYSO_TRY(walk(gate.place(), flags->age));
        return console.report(json::Object{{"done", !flags->dry_run}, {"requests", requests}},
                              {fmt::format("{} the contents of {}, and the prompts of that age.",
                                           flags->dry_run ? "Would erase" : "Erased", counted(requests, "request"))});
      });
  add_key_commands(parent.add("keys", "List, rotate and revoke the signing keys"), flags);
}

}  // namespace sayso::cli
