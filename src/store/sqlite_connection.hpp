#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "store/sqlite.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace sayso::store {

class LogWriter;

// One connection and its prepared statements, for one thread at a time.
class SqliteConnection final : public Transaction {
 public:
  SqliteConnection(const std::filesystem::path& file, Clock clock);
  ~SqliteConnection() override;

  void run(std::string_view sql, std::span<const Param> params, const Visitor& visit) override;
  // A writer holds the whole database, so there is nobody else to keep out.
  void lock(std::string_view /*name*/) override {}
  void lock_all() override {}
  [[nodiscard]] Instant now() override { return clock_(); }
  [[nodiscard]] const Dialect& dialect() const override;

  // Switches the file to write-ahead logging, waiting for any other process that is doing the same. Every commit is
  // then synced.
  void use_wal();
  // As "COMMIT", but quicker after `use_wal`.
  void commit();
  // From now on nothing but `checkpoint` copies the log into the database file.
  void checkpoint_on_demand();
  // As of this connection's last commit.
  [[nodiscard]] int pages_in_log() const { return pages_in_log_; }
  // Copies what it can without waiting for anybody, and returns how many of the log's pages are now copied.
  // `guard` is another connection to the same file, with no transaction open.
  int checkpoint(SqliteConnection& guard);
  // A checkpoint does this itself only if no commit came meanwhile.
  void sync_database_file();
  // Does nothing where no transaction is open, as after some failures.
  void roll_back() noexcept;
  // Closing normally folds the write-ahead log into the database file. This makes it leave both as they are.
  void leave_files_on_close();

 private:
  struct Statement {
    std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle;
    std::vector<std::size_t> param_of_slot;  // SQLite numbers $N by first appearance, not by N.
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  const Statement& prepared(std::string_view sql);
  void check(int status) const;

  Clock clock_;
  int pages_in_log_ = 0;
  std::unique_ptr<LogWriter> log_writer_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::unordered_map<std::string, Statement, TextHash, std::equal_to<>> statements_;
};

}  // namespace sayso::store
