#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "store/budgets.hpp"
#include "store/log.hpp"
#include "store/request_codec.hpp"
#include "store/sqlite.hpp"
#include "testing/public_data.hpp"
#include "testing/scratch_folder.hpp"

namespace sayso::store {
namespace {

using namespace std::chrono_literals;

class Store : public ::testing::Test {
 protected:
  Result<std::unique_ptr<Database>> open() {
    return open_sqlite(folder / "db", [] { return Instant(); });
  }

  std::future<Result<>> start(Database::Job job) {
    std::promise<Result<>> promise;
    auto result = promise.get_future();
    database->write(std::move(job),
                    [promise = std::move(promise)](Result<> done) mutable { promise.set_value(std::move(done)); });
    return result;
  }

  void write(Database::Job job) {
    const Result<> done = start(std::move(job)).get();
    ASSERT_TRUE(done) << done.error().cause;
  }

  static void log(Transaction& transaction, std::string_view type) {
    append_event(transaction, approval::Event::of(type, approval::the_system(), Instant()), Instant());
  }

  testing::ScratchFolder folder;
  std::unique_ptr<Database> database = open().value();
};

TEST_F(Store, AJobThatThrowsFailsAloneAndLeavesNothing) {
  std::latch busy(1);
  std::latch queued(1);
  // Holds the writer between two groups, so that the next three jobs make one.
  database->write([](Transaction&) {}, [&](const Result<>&) { busy.count_down(), queued.wait(); });
  busy.wait();
  auto before = start([](Transaction& transaction) { log(transaction, "before"); });
  auto broken =
      start([](Transaction& transaction) { log(transaction, "broken"), transaction.execute("SELECT nonsense"); });
  auto after = start([](Transaction& transaction) { log(transaction, "after"); });
  queued.count_down();

  EXPECT_TRUE(before.get() && after.get());
  EXPECT_EQ(broken.get().error().code, Code::unavailable);
  write([](Transaction& transaction) {
    EXPECT_EQ(transaction.text("SELECT group_concat(type) FROM events"), "before,after");
  });
}

TEST_F(Store, AReadCannotWrite) {
  Result<> result;
  database->read([](Transaction& transaction) { log(transaction, "x"); },
                 [&](Result<> done) { result = std::move(done); });
  EXPECT_FALSE(result);
}

TEST_F(Store, AReadThatThrowsAmongOthersFailsAlone) {
  write([](Transaction& transaction) { log(transaction, "earlier"); });
  std::array<std::optional<std::string>, 3> seen;
  std::vector<bool> succeeded;
  std::vector<Database::Errand> reads;
  for (const char* sql : {"SELECT type FROM events", "SELECT nonsense", "SELECT actor FROM events"}) {
    reads.push_back({[&found = seen.at(reads.size()), sql](Transaction& snapshot) { found = snapshot.text(sql); },
                     [&](const Result<>& done) { succeeded.push_back(done.has_value()); }});
  }
  database->read_together(std::move(reads));
  EXPECT_THAT(succeeded, ::testing::ElementsAre(true, false, true));
  EXPECT_THAT(seen, ::testing::ElementsAre("earlier", std::nullopt, approval::the_system().name));
}

// The files as they are while the store is open, which is what a crash leaves.
TEST_F(Store, EveryAnsweredCommitIsRecoveredFromTheLog) {
  const std::unique_ptr<Database> other = open().value();
  std::int64_t bytes = 0;
  // From part of one gathered write to more than the cache, which makes SQLite write before the commit and again in it.
  for (const std::int64_t size : {10, 70'000, 10, 3'000'000, 500'000, 10}) {
    const auto add = [&](Transaction& transaction) {
      transaction.execute("INSERT INTO policies (text, published_at) VALUES ($1, 0)", {std::string(size, 'a')});
      transaction.execute("UPDATE policies SET text = upper(text) WHERE id = (SELECT max(id) FROM policies)");
    };
    EXPECT_FALSE(
        database->write_now([&](Transaction& transaction) { add(transaction), throw StoreFailure("undone"); }));
    ASSERT_TRUE(other->write_now(add));
    write(add);
    bytes += 2 * size;

    const testing::ScratchFolder crashed;
    for (const char* name : {"db", "db-wal"}) std::filesystem::copy_file(folder / name, crashed / name);
    ASSERT_TRUE(open_sqlite(crashed / "db", [] { return Instant(); }).value()->read_now([&](Transaction& recovered) {
      EXPECT_EQ(recovered.text("PRAGMA integrity_check"), "ok");
      EXPECT_EQ(recovered.integer("SELECT sum(length(text)) FROM policies WHERE ltrim(text, 'A') = ''"), bytes);
    }));
  }
}

TEST_F(Store, ANewerStoreIsRefusedUntouched) {
  write([](Transaction& transaction) { transaction.execute("INSERT INTO schema_migrations VALUES (999, 0)"); });
  database.reset();
  const std::string bytes = testing::read_file(folder / "db");
  EXPECT_THAT(open().error().cause, ::testing::HasSubstr("newer"));
  EXPECT_EQ(testing::read_file(folder / "db"), bytes);
}

TEST_F(Store, ChargesSlideOutOfTheWindow) {
  write([](Transaction& transaction) {
    const auto charge = [&](const char* amount, Duration at) {
      add_charge(transaction, {"a", *Decimal::parse(amount)}, Instant(at));
    };
    charge("0.1", 10s);
    charge("0.2", 10s);
    charge("5", 20s);
    charge("1", 15s);  // The clock was set back.
    EXPECT_EQ(spent_since(transaction, "a", Instant(9999ms)).text(), "6.3");
    EXPECT_EQ(spent_since(transaction, "a", Instant(10s)).text(), "6");
    EXPECT_EQ(spent_since(transaction, "a", Instant(20s)).text(), "0");
    EXPECT_EQ(spent_since(transaction, "b", Instant()).text(), "0");
  });
}

TEST_F(Store, TheTreeIsTheSameHoweverItIsBatched) {
  write([](Transaction& transaction) {
    for (int event = 0; event < 100; ++event) log(transaction, std::to_string(event));
    for (std::size_t batch = 1; !draft_leaves(transaction, 1).leaves.empty(); ++batch) {
      const LeafDraft draft = draft_leaves(transaction, batch);
      EXPECT_TRUE(add_leaves(transaction, draft));
      EXPECT_FALSE(add_leaves(transaction, draft)) << "a draft that was overtaken must add nothing";
    }
    audit::Frontier expected;
    for (const StoredEvent& event : read_leaves(transaction, 0, 100, false, 1'000'000)) {
      std::ignore = expected.append(audit::leaf_hash(event.entry));
      EXPECT_EQ(audit::root_hash(expected.size(), subtrees(transaction)), expected.root());
    }
    EXPECT_EQ(expected.size(), 100);
  });
}

TEST_F(Store, SearchPagesThroughALongLogWithoutGaps) {
  write([](Transaction& transaction) {
    for (int event = 0; event < 45'000; ++event)
      log(transaction, event % 1000 == 0 || event == 20'001 ? "rare" : "common");
    for (const bool newest_first : {false, true}) {
      EventFilter filter{.type = "rare", .newest_first = newest_first};
      std::size_t found = 0;
      do {
        const EventPage page = search_events(transaction, filter, 25, 1'000'000);
        found += page.events.size();
        filter.cursor = page.next;
      } while (filter.cursor);
      EXPECT_EQ(found, 46);
    }
  });
}

TEST(Codec, KeepsEveryField) {
  const Action action = Action::make({.agent = "a", .session = "s", .tool = "t"}).value();
  const policy::Approval asked{
      .name = "x", .editable = std::vector<std::string>(), .escalate_to = "y", .passkey = true};
  const approval::Request request{
      .action = action,
      .proposed_digest = Digest::of("first"),
      .call_id = "call",
      .call_key = Digest::of("key"),
      .note = "note",
      .created_at = Instant(1s),
      .since = Instant(2s),
      .revision = 3,
      .policy = Digest::of("policy"),
      .judgement = {.rule = "r",
                    .reason = "why",
                    .summary = "s",
                    .needs = {{{asked, {.name = "y"}}, 1, true}},
                    .cautions = {"c"},
                    .reversible = false,
                    .undo = "u",
                    .secrets = {"/p"},
                    .grounds = {"g"}},
      .valid_for = 4s,
      .votes =
          {{"id", "ann", approval::Choice::approve, "fine", Instant(5s), {"c"}, "plan", "slack", true, {"g"}, "grant"}},
      .formerly_asked = {asked},
      .plan = "plan",
      .step = 6,
      .off_plan = "other",
      .claimed_steps = {"", "call"},
      .lifted = true,
      .claim = approval::Claim{Digest::of("attempt"), Instant(7s), Instant(8s), {"ann"}, "bank"}};
  const std::string detail = encode_detail(request);
  const auto decoded = decode_request({.state = "denied", .detail = detail, .action = action.canonical()});
  EXPECT_EQ(encode_detail(decoded), detail);
  EXPECT_TRUE(decoded.judgement == request.judgement && decoded.votes == request.votes &&
              decoded.claim == request.claim);
  EXPECT_TRUE(decoded.call_key == request.call_key && decoded.formerly_asked == request.formerly_asked);
  EXPECT_TRUE(decoded.lifted && decoded.step == 6 && decoded.proposed_digest == request.proposed_digest);
  EXPECT_TRUE(decoded.off_plan == request.off_plan && decoded.claimed_steps == request.claimed_steps);
}

}  // namespace
}  // namespace sayso::store
