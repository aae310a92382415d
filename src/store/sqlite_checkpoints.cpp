#include "store/sqlite_checkpoints.hpp"

#include <utility>

namespace sayso::store {
namespace {

// Each pass copies what was committed during the one before, so that little is left for the writer to copy and sync.
void copy_bulk(SqliteConnection& copier) {
  constexpr int most_passes = 4;
  constexpr int few_pages = 256;
  for (int pass = 0, copied = 0; pass < most_passes; ++pass) {
    const int before = std::exchange(copied, copier.checkpoint());
    copier.sync_database_file();
    if (copied - before <= few_pages) return;
  }
}

}  // namespace

void Checkpoints::after_commit(SqliteConnection& writer) {
  if (writer.pages_in_log() < pages_copied_) pages_copied_ = 0;  // The log has started again from its top.
  if (bulk_is_copied_.exchange(false)) {
    // It does so only once it is copied to its very end, and only the writer can keep that end still.
    copier_.join();
    writer.checkpoint();
    pages_copied_ = writer.pages_in_log();
  } else if (!copier_.joinable() && writer.pages_in_log() >= pages_copied_ + pages_between) {
    copier_ = std::jthread([this] {
      try {
        copy_bulk(*connect_());
      } catch (const StoreFailure&) {  // NOLINT(bugprone-empty-catch): the writer then copies it all.
      }
      bulk_is_copied_ = true;
    });
  }
}

}  // namespace sayso::store
