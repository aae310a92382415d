#include "store/sqlite_log_writer.hpp"

#include <algorithm>

namespace sayso::store {
namespace {

// SQLite's own methods take no more than its largest page at a time.
constexpr std::int64_t longest_write = std::int64_t{64} << 10U;
constexpr std::int64_t most_zeros_ahead = std::int64_t{1} << 20U;

}  // namespace

LogWriter& LogWriter::of(sqlite3_file* log) {
  return static_cast<LogWriter&>(const_cast<sqlite3_io_methods&>(*log->pMethods));
}

template <auto Method, class... Args>
int LogWriter::after_flush(sqlite3_file* log, Args... args) {
  LogWriter& writer = of(log);
  const int status = writer.flush(log);
  return status == SQLITE_OK ? (writer.own_methods_->*Method)(log, args...) : status;
}

int LogWriter::commit(sqlite3* connection, sqlite3_stmt* statement) {
  sqlite3_file* log = nullptr;
  const int found = sqlite3_file_control(connection, nullptr, SQLITE_FCNTL_JOURNAL_POINTER, static_cast<void*>(&log));
  if (found != SQLITE_OK) return found;
  gathered_.reserve(longest_write);  // So that nothing throws through SQLite.

  own_methods_ = log->pMethods;
  log->pMethods = this;
  static_cast<sqlite3_io_methods&>(*this) = *own_methods_;
  xRead = after_flush<&sqlite3_io_methods::xRead>;
  xFileSize = after_flush<&sqlite3_io_methods::xFileSize>;
  xTruncate = after_flush<&sqlite3_io_methods::xTruncate>;
  xWrite = [](sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
    return of(file).gather(file, {static_cast<const char*>(bytes), static_cast<std::size_t>(size)}, offset);
  };
  xSync = [](sqlite3_file* file, int flags) {
    LogWriter& writer = of(file);
    if (const int status = writer.flush(file); status != SQLITE_OK) return status;
    writer.lay_zeros(file);
    return writer.own_methods_->xSync(file, flags);
  };
  const int status = sqlite3_step(statement);
  log->pMethods = own_methods_;

  const bool skipped_sync = status == SQLITE_DONE && !gathered_.empty();
  gathered_.clear();
  return skipped_sync ? SQLITE_MISUSE : status;
}

int LogWriter::gather(sqlite3_file* log, std::string_view bytes, std::int64_t offset) {
  if (offset != end_ || std::ssize(gathered_) + std::ssize(bytes) > longest_write) {
    if (const int status = flush(log); status != SQLITE_OK) return status;
  }
  gathered_ += bytes;
  end_ = offset + std::ssize(bytes);
  return SQLITE_OK;
}

int LogWriter::flush(sqlite3_file* log) {
  if (gathered_.empty()) return SQLITE_OK;
  const int size = static_cast<int>(gathered_.size());
  const int status = own_methods_->xWrite(log, gathered_.data(), size, end_ - size);
  gathered_.clear();
  return status;
}

// Only past the file's real end, which no other process can move during a commit. The commit does not need them, so a
// full disk is left for the next one to report.
void LogWriter::lay_zeros(sqlite3_file* log) {
  if (end_ <= size_when_last_seen_) return;
  if (own_methods_->xFileSize(log, &size_when_last_seen_) != SQLITE_OK || size_when_last_seen_ > end_) return;
  // A command that commits once should not pay for a megabyte.
  const std::int64_t goal = end_ + std::min(end_, most_zeros_ahead);
  while (size_when_last_seen_ < goal) {
    gathered_.assign(static_cast<std::size_t>(longest_write - (size_when_last_seen_ % longest_write)), '\0');
    end_ = size_when_last_seen_ + std::ssize(gathered_);
    if (flush(log) != SQLITE_OK) return;
    size_when_last_seen_ = end_;
  }
}

}  // namespace sayso::store
