#pragma once

#include <atomic>
#include <memory>
#include <thread>

#include "store/sqlite_connection.hpp"

namespace sayso::store {

// Copies the write-ahead log into the database file, mostly on a thread of its own, so that writes go on meanwhile.
// A failure loses nothing: the log just grows until a later try succeeds.
class Checkpoints {
 public:
  explicit Checkpoints(std::function<std::unique_ptr<SqliteConnection>()> connect) : connect_(std::move(connect)) {}

  // For the writer, between transactions.
  void after_commit(SqliteConnection& writer);

 private:
  static constexpr int pages_between = 8192;

  SqliteConnection& guard();

  std::function<std::unique_ptr<SqliteConnection>()> connect_;
  std::unique_ptr<SqliteConnection> guard_;  // The copier's while it runs, and then the writer's.
  int pages_copied_ = 0;
  std::atomic<bool> bulk_is_copied_ = false;
  std::jthread copier_;
};

}  // namespace sayso::store
