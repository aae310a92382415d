#include "store/sqlite_checkpoints.hpp"

#include <utility>

namespace sayso::store {
namespace {

// Each pass copies what was committed during the one before, so that little is left for the writer to copy and sync.
void copy_bulk(SqliteConnection& copier, SqliteConnection& guard) {
  constexpr int most_passes = 4;
  constexpr int few_pages = 256;
  for (int pass = 0, copied = 0; pass < most_passes; ++pass) {
    const int before = std::exchange(copied, copier.checkpoint(guard));
    copier.sync_database_file();
    if (copied - before <= few_pages) return;
  }
}

void at_best(const auto& copy) {
  try {
    copy();
  } catch (const StoreFailure&) {  // NOLINT(bugprone-empty-catch): the log keeps it all, for a later try.
  }
}

}  // namespace

SqliteConnection& Checkpoints::guard() {
  if (!guard_) guard_ = connect_();
  return *guard_;
}

void Checkpoints::after_commit(SqliteConnection& writer) {
  if (writer.pages_in_log() < pages_copied_) pages_copied_ = 0;  // The log has started again from its top.
  if (bulk_is_copied_.exchange(false)) {
    // It does so only once it is copied to its very end, and only the writer can keep that end still.
    copier_.join();
    at_best([&] { writer.checkpoint(guard()); });
    pages_copied_ = writer.pages_in_log();
  } else if (!copier_.joinable() && writer.pages_in_log() >= pages_copied_ + pages_between) {
    copier_ = std::jthread([this] {
      at_best([this] { copy_bulk(*connect_(), guard()); });
      bulk_is_copied_ = true;
    });
  }
}

}  // namespace sayso::store
