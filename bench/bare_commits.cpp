// SQLite's own rate of commits, as a yardstick for the server's. bench/run drives it.
#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "approval/commands.hpp"
#include "base/clock.hpp"
#include "files/files.hpp"
#include "policy/load.hpp"
#include "store/log.hpp"
#include "store/migrations.hpp"
#include "store/requests.hpp"
#include "store/sqlite_connection.hpp"

namespace sayso {
namespace {

Action payment(std::string tool, std::string session, std::int64_t payee, std::int64_t amount) {
  return Action::make({.agent = "bot",
                       .session = std::move(session),
                       .tool = std::move(tool),
                       .args = {{"amount", amount}, {"to", fmt::format("payee{}", payee)}}})
      .value();
}

// An empty store, as safely on disk as the server's, with nothing between the benchmark and SQLite.
class BareStore {
 public:
  BareStore() {
    write_private_file(file_, "").value();
    connection = std::make_unique<store::SqliteConnection>(file_, wall_clock);
    connection->use_wal();
    store::migrate(*connection).value();
  }
  ~BareStore() {
    connection.reset();
    std::error_code ignored;
    std::filesystem::remove(file_, ignored);
  }

  std::unique_ptr<store::SqliteConnection> connection;

 private:
  std::filesystem::path file_ = std::filesystem::temp_directory_path() / to_hex(random_bytes(8));
};

// The least that a commit can cost on this disk: one small row, with no index.
void commit_row(benchmark::State& state) {
  const BareStore bare;
  bare.connection->execute("CREATE TABLE rows (id INTEGER PRIMARY KEY, text TEXT)");
  const std::string text(200, 'x');
  for ([[maybe_unused]] auto round : state) bare.connection->execute("INSERT INTO rows (text) VALUES ($1)", {text});
}
BENCHMARK(commit_row)->UseRealTime()->MinTime(2);

// The rows of an allowed call, with a commit for each call. Judging, HTTP, signing and the Merkle tree are left out.
void commit_call(benchmark::State& state) {
  const policy::Policy policy = policy::compile("mode: auto_approve").value();
  const approval::People nobody;
  const approval::Look look{.policy = policy, .people = nobody, .verdict = {.effect = policy::Effect::allow}};
  std::vector<approval::Change> calls;
  for (std::int64_t call = 0; call < state.max_iterations; ++call) {
    const Action action = payment("transfer", fmt::format("s{}", call % 1000), call, 20);
    const std::string id = fmt::format("{:032x}", call);
    auto& change = calls.emplace_back(
        approval::open_request(id, {.action = action, .call_id = id}, approval::the_system(), look, wall_clock()));
    approval::claim(change, approval::the_system(), action.digest(), Digest::of(id), look, approval::Consent::votes)
        .value();
  }

  const BareStore bare;
  auto next = calls.begin();
  for ([[maybe_unused]] auto round : state) {
    approval::Change& change = *next++;
    store::Footprint footprint;
    bare.connection->execute("BEGIN IMMEDIATE");
    store::save_request(*bare.connection, change.request, footprint);
    for (approval::Event& event : change.events) store::append_event(*bare.connection, std::move(event), change.now);
    bare.connection->execute("COMMIT");
  }
}
BENCHMARK(commit_call)->UseRealTime()->MinTime(2);

}  // namespace
}  // namespace sayso
