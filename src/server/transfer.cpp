#include "server/transfer.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "server/data_folder.hpp"
#include "store/copy.hpp"
#include "store/notes.hpp"

namespace sayso::server {
namespace {

namespace fs = std::filesystem;
using store::Note;
using store::Transaction;

// Removed with all that it holds, unless it has been renamed.
class DraftFolder {
 public:
  explicit DraftFolder(const fs::path& stem)
      : path_(fmt::format("{}.partial-{}", stem.string(), to_hex(random_bytes(4)))) {}
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

Result<> copy_keys(const fs::path& from, const fs::path& to) {
  for (const std::string_view name : key_file_names) {
    const std::string key = SAYSO_TRY(read_file(from / name));
    if (std::error_code absent; !fs::exists(to / name, absent)) SAYSO_TRY(write_private_file(to / name, key));
  }
  return {};
}

// Runs `fill` in one transaction of a store that holds no history. If `fill` fails, none of it is kept.
Result<> fill_new_store(const Place& place, const std::function<Result<>(Transaction&)>& fill) {
  const auto target = SAYSO_TRY(open_store(place, MissingStore::create));
  Result<> filled;
  const Result<> committed = target->write_now([&](Transaction& to) {
    to.lock_all();
    filled = store::has_history(to) ? fail(Code::already_exists, "the store to be filled is already in use",
                                           "give an empty database or a new folder; nothing was changed")
                                    : fill(to);
    if (!filled) throw store::StoreFailure(filled.error().cause);
  });
  return filled ? committed : filled;
}

Result<Transferred> put_in_service(const Place& place, std::int64_t events) {
  return Transferred{events, SAYSO_TRY(DataFolder::open(place, MissingStore::refuse)).voided};
}

}  // namespace

Result<Transferred> back_up(const Place& place, const fs::path& folder) {
  if (std::error_code absent; fs::exists(folder, absent)) {
    return fail(Code::already_exists, fmt::format("{} already exists", visible(folder.string())),
                "name a new folder for each backup");
  }
  // A job that was not told of the move to PostgreSQL must fail, not go on copying the file that was left behind.
  const auto source = SAYSO_TRY(open_store_in_service(place, MissingStore::refuse));
  if (place.database) SAYSO_TRY(DataFolder::open(place, MissingStore::refuse));  // The keys must be this store's.
  const DraftFolder draft((folder / "").parent_path());
  Transferred copied;
  SAYSO_TRY(fill_new_store({.data = draft.path()}, [&](Transaction& to) -> Result<> {
    SAYSO_TRY(source->read_now([&](Transaction& from) {
      const Instant began = from.now();
      copied.events = store::copy_store(from, to);
      store::set_note(to, Note::stale, format_instant(began));
    }));
    return copy_keys(place.data, draft.path());
  }));
  if (std::rename(draft.path().c_str(), folder.c_str()) != 0) return file_error("create", folder);
  SAYSO_TRY(sync_folder_of(draft.path()));
  return copied;
}

Result<Transferred> restore(const fs::path& backup, const Place& place) {
  const auto not_a_backup = [&] {
    return invalid(fmt::format("{} is not a folder that `sayso backup` wrote", visible(backup.string())),
                   "for a copy made with other tools, put it in its place and run `sayso restore --in-place`");
  };
  if (std::error_code absent; !fs::exists(backup / store_file_name, absent)) return not_a_backup();
  // Opening a store may migrate it, and the backup must stay as it is.
  SAYSO_TRY(make_data_folder(place.data));
  const DraftFolder draft(place.data / "restore");
  SAYSO_TRY(make_data_folder(draft.path()));
  const fs::path copy = draft.path() / store_file_name;
  std::error_code problem;
  if (fs::copy_file(backup / store_file_name, copy, problem)) fs::permissions(copy, fs::perms::owner_all, problem);
  if (problem) {
    return fail(Code::unavailable, fmt::format("cannot copy the backup ({})", problem.message()),
                "check that this user may read it, and that --data has room for it");
  }
  const auto source = SAYSO_TRY(open_store({.data = draft.path()}, MissingStore::refuse));
  bool is_stale = false;
  SAYSO_TRY(source->read_now([&](Transaction& from) { is_stale = store::read_note(from, Note::stale).has_value(); }));
  if (!is_stale) return not_a_backup();

  std::int64_t events = 0;
  SAYSO_TRY(fill_new_store(place, [&](Transaction& to) -> Result<> {
    SAYSO_TRY(copy_keys(backup, place.data));
    return source->read_now([&](Transaction& from) { events = store::copy_store(from, to); });
  }));
  return put_in_service(place, events);
}

Result<Transferred> restore_in_place(const Place& place) {
  const auto database = SAYSO_TRY(open_store(place, MissingStore::refuse));
  SAYSO_TRY(database->write_now([](Transaction& transaction) {
    if (!store::read_note(transaction, Note::stale)) store::set_note(transaction, Note::stale, "");
  }));
  return put_in_service(place, 0);
}

Result<Transferred> move_to_postgres(const Place& place) {
  if (!place.database) return invalid("there is no database to move to", "give --database");
  const auto source = SAYSO_TRY(open_store({.data = place.data}, MissingStore::refuse));
  std::int64_t events = 0;
  // The file is sealed before the database commits, so no approval is ever live in both. A crash between the two
  // leaves a sealed file, which can be moved again, but only as a backup is restored.
  SAYSO_TRY(fill_new_store(place, [&](Transaction& to) {
    return source->write_now([&](Transaction& from) {
      const auto moved_at = store::read_note(from, Note::moved);
      events = store::copy_store(from, to);
      store::remove_note(to, Note::moved);
      if (moved_at) store::set_note(to, Note::stale, *moved_at);
      // Asking makes the database take all the rows, or refuse them, while the file can still be left as it was.
      std::ignore = store::has_history(to);
      store::set_note(from, Note::moved, moved_at.value_or(format_instant(wall_clock())));
      store::set_config_version(from, to_hex(random_bytes(16)));
    });
  }));
  return put_in_service(place, events);
}

}  // namespace sayso::server
