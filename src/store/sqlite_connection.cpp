#include "store/sqlite_connection.hpp"

#include <sqlite3.h>

#include "store/sqlite_log_writer.hpp"

namespace sayso::store {
namespace {

constexpr int busy_wait_ms = 5000;

// Resets the statement as it ends.
using Running = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  [[nodiscard]] int size() const override { return sqlite3_column_count(statement_); }
  [[nodiscard]] bool is_null(int column) const override {
    return sqlite3_column_type(statement_, column) == SQLITE_NULL;
  }
  [[nodiscard]] std::int64_t integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  [[nodiscard]] std::string_view bytes(int column) const override {
    const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }
  [[nodiscard]] Param value(int column) const override {
    switch (sqlite3_column_type(statement_, column)) {
      case SQLITE_NULL:
        return nullptr;
      case SQLITE_INTEGER:
        return integer(column);
      case SQLITE_BLOB:
        return Blob{bytes(column)};
      default:
        return bytes(column);
    }
  }

 private:
  sqlite3_stmt* statement_;
};

int bind(sqlite3_stmt* statement, int slot, const Param& param) {
  // A null pointer would bind NULL, and an empty view may have one.
  const auto start = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.begin(); };
  if (const auto* integer = std::get_if<std::int64_t>(&param.value))
    return sqlite3_bind_int64(statement, slot, *integer);
  if (const auto* text = std::get_if<std::string_view>(&param.value)) {
    return sqlite3_bind_text64(statement, slot, start(*text), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  if (const auto* blob = std::get_if<Blob>(&param.value)) {
    return sqlite3_bind_blob64(statement, slot, start(blob->bytes), blob->bytes.size(), SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, slot);
}

}  // namespace

SqliteConnection::SqliteConnection(const std::filesystem::path& file, Clock clock)
    : clock_(std::move(clock)), handle_(nullptr, sqlite3_close_v2) {
  // Counting allocations takes a global lock for each. This fails, harmlessly, if SQLite is already in use.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(file.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(status);
  check(sqlite3_busy_timeout(opened, busy_wait_ms));
}

SqliteConnection::~SqliteConnection() = default;

const Dialect& SqliteConnection::dialect() const {
  static constexpr Dialect sqlite{.serial_key = "INTEGER PRIMARY KEY",
                                  .integer_key = "INTEGER PRIMARY KEY",
                                  .text = "TEXT",
                                  .blob = "BLOB",
                                  .clustered = "WITHOUT ROWID",
                                  .skip_locked = "",
                                  .has_many_writers = false};
  return sqlite;
}

void SqliteConnection::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  throw StoreFailure(status == sqlite3_errcode(handle_.get()) ? sqlite3_errmsg(handle_.get()) : sqlite3_errstr(status));
}

const SqliteConnection::Statement& SqliteConnection::prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second;
  sqlite3_stmt* handle = nullptr;
  check(sqlite3_prepare_v3(handle_.get(), sql.data(), static_cast<int>(sql.size()), SQLITE_PREPARE_PERSISTENT, &handle,
                           nullptr));
  Statement statement{.handle = {handle, sqlite3_finalize}};
  for (int slot = 1; slot <= sqlite3_bind_parameter_count(handle); ++slot) {
    statement.param_of_slot.push_back(std::stoul(sqlite3_bind_parameter_name(handle, slot) + 1) - 1);
  }
  return statements_.emplace(sql, std::move(statement)).first->second;
}

void SqliteConnection::run(std::string_view sql, std::span<const Param> params, const Visitor& visit) {
  const Statement& statement = prepared(sql);
  const Running running(statement.handle.get(), sqlite3_reset);
  int slot = 0;
  for (const std::size_t param : statement.param_of_slot) check(bind(running.get(), ++slot, params[param]));

  const SqliteRow row(running.get());
  int status = sqlite3_step(running.get());
  while (status == SQLITE_ROW && (!visit || visit(row))) status = sqlite3_step(running.get());
  check(status);
}

void SqliteConnection::use_wal() {
  // The busy handler is not consulted for this switch.
  constexpr int pause_ms = 10;
  int status = SQLITE_BUSY;
  for (int waited_ms = 0; status == SQLITE_BUSY && waited_ms < busy_wait_ms;) {
    status = sqlite3_exec(handle_.get(), "PRAGMA journal_mode = WAL", nullptr, nullptr, nullptr);
    if (status == SQLITE_BUSY) waited_ms += sqlite3_sleep(pause_ms);
  }
  check(status);
  execute("PRAGMA synchronous = FULL");
  // A file system without shared memory keeps its rollback journal.
  if (text("PRAGMA journal_mode") == "wal") log_writer_ = std::make_unique<LogWriter>();
}

void SqliteConnection::commit() {
  if (!log_writer_) return execute("COMMIT");
  const Running running(prepared("COMMIT").handle.get(), sqlite3_reset);
  check(log_writer_->commit(handle_.get(), running.get()));
}

void SqliteConnection::checkpoint_on_demand() {
  const auto note_size = [](void* size, sqlite3*, const char*, int pages) {
    *static_cast<int*>(size) = pages;
    return SQLITE_OK;
  };
  sqlite3_wal_hook(handle_.get(), note_size, &pages_in_log_);
}

// Before 3.51.3, SQLite loses a commit that starts the log again just as a checkpoint begins: its "WAL-reset bug". An
// open snapshot rules that out, for every process. It keeps the log from starting again or, where the log is already
// copied whole, keeps the checkpoint from doing anything.
int SqliteConnection::checkpoint(SqliteConnection& guard) {
  int copied = 0;
  guard.each("PRAGMA schema_version", {}, [&](const Row& /*read_in_the_snapshot*/) {
    sqlite3_wal_checkpoint_v2(handle_.get(), nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, &copied);
  });
  return copied;
}

void SqliteConnection::sync_database_file() {
  sqlite3_file* file = nullptr;
  check(sqlite3_file_control(handle_.get(), nullptr, SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)));
  check(file->pMethods->xSync(file, SQLITE_SYNC_NORMAL));
}

void SqliteConnection::roll_back() noexcept {
  if (sqlite3_get_autocommit(handle_.get()) == 0) sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void SqliteConnection::leave_files_on_close() {
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
}

}  // namespace sayso::store
