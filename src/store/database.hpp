// What the store needs of a database. The SQL above this interface keeps to what SQLite and PostgreSQL share, with
// parameters written $1, $2 and so on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <future>
#include <initializer_list>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace sayso::store {

// Any failure of the database. It unwinds the job, whose transaction is rolled back and answered `unavailable`.
struct StoreFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Blob {
  std::string_view bytes;
};

// Borrows its text until the statement has run.
struct Param {
  Param(std::nullptr_t) {}
  Param(std::int64_t integer) : value(integer) {}
  Param(std::string_view text) : value(text) {}
  Param(const std::string& text) : value(std::string_view(text)) {}
  Param(Blob blob) : value(blob) {}
  template <class T>
  Param(const std::optional<T>& maybe) : Param(maybe ? Param(*maybe) : Param(nullptr)) {}

  std::variant<std::monostate, std::int64_t, std::string_view, Blob> value;
};

// Valid only during the call that is given it.
class Row {
 public:
  virtual ~Row() = default;
  [[nodiscard]] virtual int size() const = 0;
  [[nodiscard]] virtual bool is_null(int column) const = 0;
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  // Of a text or a blob.
  [[nodiscard]] virtual std::string_view bytes(int column) const = 0;
  // Of whatever type the column has.
  [[nodiscard]] virtual Param value(int column) const = 0;

  [[nodiscard]] std::string text(int column) const { return std::string(bytes(column)); }
  [[nodiscard]] std::optional<std::string> optional_text(int column) const {
    return is_null(column) ? std::nullopt : std::optional(text(column));
  }
  [[nodiscard]] std::optional<Instant> optional_instant(int column) const {
    return is_null(column) ? std::nullopt : std::optional(from_millis(integer(column)));
  }
};

// The few spellings on which databases differ.
struct Dialect {
  std::string_view serial_key;   // The type of an integer primary key that the database assigns.
  std::string_view integer_key;  // The type of one that we assign.
  std::string_view text;         // Of one that sorts by its bytes.
  std::string_view blob;
  std::string_view clustered;  // Follows the definition of a table that is all key.
  // Follows a SELECT of work to be done, so that a write passes over the rows that another has taken.
  std::string_view skip_locked;
  // With a single writer, events commit in the order of their ids, which start at 1 and have no gaps.
  bool has_many_writers;
};

// One open transaction. Every method may throw StoreFailure, also for an earlier statement that had no visitor.
class Transaction {
 public:
  // Returns whether to go on to the next row.
  using Visitor = std::function<bool(const Row&)>;

  virtual ~Transaction() = default;

  virtual void run(std::string_view sql, std::span<const Param> params, const Visitor& visit) = 0;
  // The same, for a SELECT whose rows may be too many to hold at once. `visit` must not use this transaction.
  virtual void scan(std::string_view sql, std::span<const Param> params, const Visitor& visit) {
    run(sql, params, visit);
  }

  // Keeps every other writer that asks for the same name waiting until this transaction ends. Other writers may commit
  // between any two statements, so only what is read after its lock is sure to stay true.
  virtual void lock(std::string_view name) = 0;
  // Keeps every other writer waiting. No two writes overlap if either has called it.
  virtual void lock_all() = 0;
  // For `Database::listen` in other processes, once this transaction has committed.
  virtual void announce(std::string_view /*news*/) {}

  // The database's clock, which all nodes share.
  [[nodiscard]] virtual Instant now() = 0;
  // How far past `now` it was, where writes that follow one another may run on different threads or nodes.
  [[nodiscard]] virtual std::chrono::microseconds past_now() { return {}; }
  [[nodiscard]] virtual const Dialect& dialect() const = 0;

  void execute(std::string_view sql, std::initializer_list<Param> params = {}) { run(sql, params, {}); }

  template <class Take>
  void each(std::string_view sql, std::initializer_list<Param> params, Take take) {
    run(sql, params, [&](const Row& row) { return take(row), true; });
  }

  // What `read` makes of the first row, if there is one.
  template <class Read>
  [[nodiscard]] auto first(std::string_view sql, std::initializer_list<Param> params, Read read) {
    std::optional<std::invoke_result_t<Read, const Row&>> found;
    run(sql, params, [&](const Row& row) { return found.emplace(read(row)), false; });
    return found;
  }

  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view sql, std::initializer_list<Param> params = {}) {
    return first(sql, params, [](const Row& row) { return row.integer(0); });
  }

  [[nodiscard]] std::optional<std::string> text(std::string_view sql, std::initializer_list<Param> params = {}) {
    return first(sql, params, [](const Row& row) { return row.text(0); });
  }

  // The first column of every row.
  [[nodiscard]] std::vector<std::string> texts(std::string_view sql, std::initializer_list<Param> params = {}) {
    std::vector<std::string> found;
    each(sql, params, [&](const Row& row) { found.push_back(row.text(0)); });
    return found;
  }
};

class Database {
 public:
  // A job may run more than once, when a transaction is retried, so it must start afresh each time.
  using Job = std::function<void(Transaction&)>;
  // Called once, on any thread. After a write, success means that the commit is on disk. After a failure it may be
  // there too, but nothing may be allowed.
  using Done = std::move_only_function<void(Result<>)>;

  struct Errand {
    Job job;
    Done done;
  };

  // Called on any thread. Nothing means that some news may have been missed.
  using Hear = std::function<void(std::optional<std::string_view> news)>;

  // Finishes the jobs that were already given.
  virtual ~Database() = default;

  virtual void write(Job job, Done done) = 0;
  // The job sees one snapshot, which holds every write that was answered before this call.
  virtual void read(Job job, Done done) = 0;
  // The same for each, though they may share the snapshot.
  virtual void read_together(std::vector<Errand> reads) {
    for (auto& [job, done] : reads) read(std::move(job), std::move(done));
  }
  // Passes on what the other nodes announce, where there can be any. At most once.
  virtual void listen(Hear /*hear*/) {}  // NOLINT(performance-unnecessary-value-param)

  // These wait for the job, so no job of the same database may call them.
  [[nodiscard]] Result<> write_now(Job job) { return await(&Database::write, std::move(job)); }
  [[nodiscard]] Result<> read_now(Job job) { return await(&Database::read, std::move(job)); }

 private:
  Result<> await(void (Database::*start)(Job, Done), Job job) {
    std::promise<Result<>> promise;
    std::future<Result<>> result = promise.get_future();
    (this->*start)(std::move(job),
                   [promise = std::move(promise)](Result<> done) mutable { promise.set_value(std::move(done)); });
    return result.get();
  }
};

}  // namespace sayso::store
