#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <string>

namespace sayso::store {

// Stands between SQLite and its write-ahead log during a commit, to make the disk's part of it cheaper. The file gets
// the same bytes before the same sync, but
//  - in a few large writes, where SQLite makes two for each page;
//  - over zeros that are laid ahead of time, since syncing a file that has grown takes twice as long.
// SQLite stops reading a log at the first frame with a wrong checksum, so the zeros mean nothing to it.
// It needs `synchronous = FULL`, under which nobody is shown a commit until it has been synced.
class LogWriter : private sqlite3_io_methods {
 public:
  LogWriter() : sqlite3_io_methods{} {}

  // Returns SQLite's status. What a failed commit has not written by then is dropped.
  [[nodiscard]] int commit(sqlite3* connection, sqlite3_stmt* statement);

 private:
  [[nodiscard]] static LogWriter& of(sqlite3_file* log);
  // Calls the file's own method, once the file holds all that was written to it.
  template <auto Method, class... Args>
  static int after_flush(sqlite3_file* log, Args... args);

  [[nodiscard]] int gather(sqlite3_file* log, std::string_view bytes, std::int64_t offset);
  [[nodiscard]] int flush(sqlite3_file* log);
  void lay_zeros(sqlite3_file* log);

  const sqlite3_io_methods* own_methods_ = nullptr;
  std::string gathered_;
  std::int64_t end_ = 0;  // Of the latest write.
  sqlite3_int64 size_when_last_seen_ = 0;
};

}  // namespace sayso::store
