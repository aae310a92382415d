#include "store/sqlite.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/text.hpp"
#include "store/migrations.hpp"
#include "store/sqlite_checkpoints.hpp"

namespace sayso::store {
namespace {

using Stopwatch = std::chrono::steady_clock;

// When a group has enough jobs. If it took all that were waiting, the callers would move in one herd, and the writer
// would stand idle while their replies were sent. So it aims at half of them, unless the disk is the slower part.
class GroupSizer {
 public:
  [[nodiscard]] bool is_full(std::size_t jobs, Stopwatch::duration spent) const {
    return jobs > 0 && spent >= commit_takes_ && (jobs >= callers_ / 2 || spent >= longest_wait);
  }

  void note_commit(Stopwatch::duration took, std::size_t callers) {
    commit_takes_ = std::min(took, std::exchange(last_took_, took));  // One slow commit does not count.
    callers_ = callers;
  }

 private:
  static constexpr auto longest_wait = std::chrono::milliseconds(10);

  Stopwatch::duration last_took_{};
  Stopwatch::duration commit_takes_{};
  std::size_t callers_ = 0;
};

std::unexpected<Error> store_failed(const std::exception& problem) {
  return fail(Code::unavailable, fmt::format("the store failed ({}), so nothing was allowed", problem.what()),
              "try again; if it lasts, check the server's disk and its log");
}

class SqliteDatabase final : public Database {
 public:
  SqliteDatabase(std::filesystem::path file, Clock clock, std::unique_ptr<SqliteConnection> writer)
      : file_(std::move(file)),
        clock_(std::move(clock)),
        writer_(std::move(writer)),
        thread_([this] { commit_until_closed(); }) {}

  ~SqliteDatabase() override {
    const std::scoped_lock guard(queue_mutex_);
    is_closing_ = true;
    queued_.notify_one();
  }

  void write(Job job, Done done) override {
    {
      const std::scoped_lock guard(queue_mutex_);
      queue_.push_back({.job = std::move(job), .done = std::move(done)});
    }
    queued_.notify_one();
  }

  void read(Job job, Done done) override { done(in_snapshot(job)); }

  // Taking a snapshot costs more than the whole of a small read.
  void read_together(std::vector<Errand> reads) override {
    const Result<> all = in_snapshot([&](Transaction& snapshot) {
      for (const Errand& errand : reads) errand.job(snapshot);
    });
    for (auto& [job, done] : reads) done(all || reads.size() == 1 ? all : in_snapshot(job));
  }

 private:
  struct Write {
    Job job;
    Done done;
    Result<> result;
  };

  Result<> in_snapshot(const Job& job) {
    try {
      auto reader = take_reader();
      reader->execute("BEGIN");
      job(*reader);
      reader->execute("COMMIT");
      const std::scoped_lock guard(readers_mutex_);
      idle_readers_.push_back(std::move(reader));
      return {};
    } catch (const std::exception& problem) {
      return store_failed(problem);
    }
  }

  std::unique_ptr<SqliteConnection> take_reader() {
    if (const std::scoped_lock guard(readers_mutex_); !idle_readers_.empty()) {
      auto reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
      return reader;
    }
    auto reader = std::make_unique<SqliteConnection>(file_, clock_);
    reader->execute("PRAGMA query_only = ON");
    return reader;
  }

  // False only once the database is closing and the queue has drained.
  bool await_work() {
    std::unique_lock guard(queue_mutex_);
    queued_.wait(guard, [&] { return !queue_.empty() || is_closing_; });
    return !queue_.empty();
  }

  bool take_from_queue(std::vector<Write>& group) {
    const std::scoped_lock guard(queue_mutex_);
    if (queue_.empty()) return false;
    group.push_back(std::move(queue_.front()));
    queue_.pop_front();
    return true;
  }

  void commit_until_closed() {
    for (std::vector<Write> group; await_work(); group.clear()) {
      while (!try_to_commit(group)) {
      }
      for (Write& write : group) write.done(std::move(write.result));
      checkpoints_.after_commit(*writer_);
    }
  }

  // A job that throws is failed alone, and the rest must run again without it. That is cheaper than a savepoint for
  // every job. A failure to begin or commit fails them all.
  bool try_to_commit(std::vector<Write>& group) {
    bool has_begun = false;
    Write* running = nullptr;
    const bool is_retry = !group.empty();
    try {
      writer_->execute("BEGIN IMMEDIATE");
      has_begun = true;
      const auto opened = Stopwatch::now();
      const auto take_more = [&] {
        return !is_retry && !sizer_.is_full(group.size(), Stopwatch::now() - opened) && take_from_queue(group);
      };
      for (std::size_t next = 0; next < group.size() || take_more(); ++next) {
        running = &group[next];
        if (running->result) running->job(*writer_);
        running = nullptr;
      }
      const auto began = Stopwatch::now();
      writer_->commit();
      const std::scoped_lock guard(queue_mutex_);
      sizer_.note_commit(Stopwatch::now() - began, group.size() + queue_.size());
    } catch (const std::exception& problem) {
      writer_->roll_back();
      // Those in the queue have waited for the lock as long, and would each wait again.
      while (!has_begun && take_from_queue(group)) {
      }
      for (Write& write : running != nullptr ? std::span(running, 1) : std::span(group))
        write.result = store_failed(problem);
    }
    return running == nullptr;
  }

  std::filesystem::path file_;
  Clock clock_;
  std::unique_ptr<SqliteConnection> writer_;
  GroupSizer sizer_;
  Checkpoints checkpoints_{[this] {
    auto copier = std::make_unique<SqliteConnection>(file_, clock_);
    copier->use_wal();
    return copier;
  }};

  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<SqliteConnection>> idle_readers_;

  std::mutex queue_mutex_;
  std::condition_variable queued_;
  std::deque<Write> queue_;
  bool is_closing_ = false;
  std::jthread thread_;  // Last, so that it is joined before the rest is destroyed.
};

// SQLite gives its side files the mode of the database, and would create that readable by all.
void create_private(const std::filesystem::path& file) {
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) {
    ::close(descriptor);
  } else if (errno != EEXIST) {
    throw StoreFailure(std::generic_category().message(errno));
  }
}

Result<> prepare_writer(SqliteConnection& writer, bool has_log) {
  const bool is_new = writer.integer("SELECT count(*) FROM sqlite_schema") == 0;
  const auto behind = is_new ? Result<bool>(true) : needs_migration(writer);
  if (!behind) {
    if (has_log) writer.leave_files_on_close();
    return std::unexpected(behind.error());
  }

  writer.use_wal();
  // What retention erases must not linger in the file's free pages.
  writer.execute("PRAGMA secure_delete = ON");
  writer.execute("PRAGMA temp_store = MEMORY");
  // In KiB. More is slower: a commit that has split a page walks the whole cache.
  writer.execute("PRAGMA cache_size = -2048");
  writer.checkpoint_on_demand();
  writer.execute("PRAGMA journal_size_limit = 67108864");
  if (*behind) {
    writer.execute("BEGIN IMMEDIATE");
    SAYSO_TRY(migrate(writer));
    writer.execute("COMMIT");
  }
  return {};
}

}  // namespace

Result<std::unique_ptr<Database>> open_sqlite(const std::filesystem::path& file, Clock clock) {
  try {
    create_private(file);
    const bool has_log = std::filesystem::exists(file.string() + "-wal");
    auto writer = std::make_unique<SqliteConnection>(file, clock);
    SAYSO_TRY(prepare_writer(*writer, has_log));
    return std::make_unique<SqliteDatabase>(file, std::move(clock), std::move(writer));
  } catch (const std::exception& problem) {
    return fail(Code::unavailable, fmt::format("cannot open the store {} ({})", visible(file.string()), problem.what()),
                "check that it is Sayso's, that this user may write to it, and that the disk has room");
  }
}

}  // namespace sayso::store
