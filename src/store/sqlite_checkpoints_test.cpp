#include <gtest/gtest.h>
#include <sqlite3.h>

#include <fstream>
#include <functional>

#include "store/sqlite_connection.hpp"
#include "testing/scratch_folder.hpp"

namespace sayso::store {
namespace {

std::unique_ptr<SqliteConnection> connect_to(const std::filesystem::path& file) {
  if (!exists(file)) std::ofstream(file).close();
  auto connection = std::make_unique<SqliteConnection>(file, [] { return Instant(); });
  connection->use_wal();
  connection->checkpoint_on_demand();
  return connection;
}

// A connection whose checkpoint stands still between reading the log's header and acting on it, as it would if its
// thread lost the processor there. SQLite calls `xUnfetch` at that very point.
class Interrupted : public sqlite3_io_methods {
 public:
  explicit Interrupted(const std::filesystem::path& file) : sqlite3_io_methods{} {
    static sqlite3* opened = nullptr;
    int (*const note)(sqlite3*, char**, const sqlite3_api_routines*) = [](sqlite3* handle, auto...) {
      opened = handle;
      return SQLITE_OK;
    };
    sqlite3_auto_extension(reinterpret_cast<void (*)()>(note));
    connection_ = connect_to(file);
    sqlite3_reset_auto_extension();
    sqlite3_file_control(opened, nullptr, SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file_));
  }

  void checkpoint(SqliteConnection& guard, std::function<void()> meanwhile) {
    meanwhile_ = std::move(meanwhile);
    const sqlite3_io_methods* own = std::exchange(file_->pMethods, this);
    static_cast<sqlite3_io_methods&>(*this) = *own;
    xUnfetch = [](sqlite3_file* file, sqlite3_int64 /*offset*/, void* /*page*/) {
      static_cast<const Interrupted*>(file->pMethods)->meanwhile_();
      return SQLITE_OK;
    };
    connection_->checkpoint(guard);
    file_->pMethods = own;
  }

 private:
  std::unique_ptr<SqliteConnection> connection_;
  sqlite3_file* file_ = nullptr;
  std::function<void()> meanwhile_;
};

class Checkpoint : public ::testing::Test {
 protected:
  Checkpoint() {
    writer->execute("CREATE TABLE filler (bytes BLOB)");
    writer->execute("CREATE TABLE claims (id TEXT)");
  }

  void fill(std::int64_t bytes) { writer->execute("INSERT INTO filler VALUES (zeroblob($1))", {bytes}); }

  testing::ScratchFolder folder;
  std::filesystem::path file = folder / "db";
  std::unique_ptr<SqliteConnection> writer = connect_to(file);
  std::unique_ptr<SqliteConnection> guard = connect_to(file);
};

TEST_F(Checkpoint, CopiesAllSoThatTheLogStartsAgain) {
  fill(100'000);
  EXPECT_EQ(writer->checkpoint(*guard), writer->pages_in_log());
  writer->execute("INSERT INTO claims VALUES ('first')");
  EXPECT_EQ(writer->pages_in_log(), 1);
}

TEST_F(Checkpoint, LosesNoCommitWhereTheLogStartsAgainAsItBegins) {
  {
    Interrupted copier(file);
    fill(100'000);
    writer->checkpoint(*guard);
    copier.checkpoint(*guard, [&] { writer->execute("INSERT INTO claims VALUES ('first')"); });
  }
  writer->execute("INSERT INTO claims VALUES ('second')");
  fill(200'000);
  writer.reset();
  guard.reset();

  const auto reopened = connect_to(file);
  EXPECT_EQ(reopened->texts("SELECT id FROM claims", {}), (std::vector<std::string>{"first", "second"}));
  EXPECT_EQ(reopened->text("PRAGMA integrity_check"), "ok");
}

}  // namespace
}  // namespace sayso::store
