#pragma once

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <type_traits>

#include "gate/watchers.hpp"
#include "gate/work.hpp"

namespace sayso::gate {

// Whom a use case runs for: the holder of a token or a cookie, looked up afresh in the transaction, or one who needs
// neither.
class Caller {
 public:
  [[nodiscard]] static Caller with_token(const Digest& token) { return {token, nullptr}; }
  [[nodiscard]] static Caller local_operator() { return {std::nullopt, &approval::the_operator()}; }
  [[nodiscard]] static Caller system() { return {std::nullopt, &approval::the_system()}; }

  [[nodiscard]] static Caller with_cookie(const Digest& cookie) {
    Caller caller(std::nullopt, nullptr);
    caller.cookie_ = cookie;
    return caller;
  }

  // For a channel, such as Slack, that has itself established who somebody is.
  [[nodiscard]] static Caller person_named(std::string name) {
    Caller caller(std::nullopt, nullptr);
    caller.person_ = std::move(name);
    return caller;
  }

  [[nodiscard]] const std::optional<Digest>& cookie() const { return cookie_; }

  // The W3C trace that the caller's events belong to.
  std::optional<std::string> traceparent;

  // Null for a cookie, whose session only the store knows.
  [[nodiscard]] const approval::Principal* in(const Config& config) const {
    if (person_) return config.person_named(*person_);
    return token_ ? config.holder_of(*token_) : builtin_;
  }

 private:
  Caller(std::optional<Digest> token, const approval::Principal* builtin) : token_(token), builtin_(builtin) {}
  std::optional<Digest> token_;
  const approval::Principal* builtin_;
  std::optional<std::string> person_;
  std::optional<Digest> cookie_;
};

// A read that turns out to need a write, such as an expiry, is run again as one.
enum class Access { read, write };

// Runs use cases, each a function from Work& to a Result, in one transaction apiece.
// A use case that returns an error still commits what it saved. One that throws commits nothing.
class Gate {
 public:
  Gate(std::unique_ptr<store::Database> database, Settings settings)
      : settings_(std::move(settings)), database_(std::move(database)) {}

  // `done` gets the use case's result only after the commit, on any thread. `use_case` may run more than once.
  template <class UseCase, class Done>
  void run(Access access, const Caller& caller, UseCase use_case, Done done) {
    submit(access, caller, task_of(std::move(use_case), std::move(done)));
  }

  // The same, waiting for the result.
  template <class UseCase, class Answer = std::invoke_result_t<const UseCase&, Work&>>
  [[nodiscard]] Answer run(Access access, const Caller& caller, UseCase use_case) {
    std::promise<Answer> promise;
    std::future<Answer> answer = promise.get_future();
    run(access, caller, std::move(use_case),
        [promise = std::move(promise)](Answer result) mutable { promise.set_value(std::move(result)); });
    return answer.get();
  }

  // Reads that may share one snapshot, which is taken only when they are run.
  class Reads {
    friend Gate;
    std::vector<store::Database::Errand> errands_;
  };

  template <class UseCase, class Done>
  void add_to(Reads& reads, const Caller& caller, UseCase use_case, Done done) {
    reads.errands_.push_back(errand_of(Access::read, caller, task_of(std::move(use_case), std::move(done))));
  }
  void run(Reads reads) { database_->read_together(std::move(reads.errands_)); }

  // Who the caller was when the store was last read, or null. Good only for routing and refusing early.
  [[nodiscard]] std::shared_ptr<const approval::Principal> recall(const Caller& caller) const;

  // From now on, watchers also hear of what other nodes change.
  void follow_other_nodes();
  [[nodiscard]] Watchers& watchers() { return watchers_; }

 private:
  struct Task {
    virtual ~Task() = default;
    virtual void perform(Work& work) = 0;
    virtual void finish(Result<> committed) = 0;

    bool caller_is_known = false;
    bool needs_write = false;
    Changes changes;
    std::vector<Tally> tallies;
  };

  template <class UseCase, class Done>
  static std::shared_ptr<Task> task_of(UseCase use_case, Done done) {
    using Answer = std::invoke_result_t<const UseCase&, Work&>;
    struct Bound final : Task {
      Bound(UseCase&& job, Done&& then) : use_case(std::move(job)), done(std::move(then)) {}
      void perform(Work& work) override { answer.emplace(std::as_const(use_case)(work)); }
      void finish(Result<> committed) override {
        done(committed ? *std::move(answer) : Answer(std::unexpected(std::move(committed).error())));
      }
      UseCase use_case;
      Done done;
      std::optional<Answer> answer;
    };
    return std::make_shared<Bound>(std::move(use_case), std::move(done));
  }

  store::Database::Errand errand_of(Access access, const Caller& caller, std::shared_ptr<Task> task);
  void submit(Access access, const Caller& caller, std::shared_ptr<Task> task);

  Settings settings_;
  ConfigCache config_;
  Watchers watchers_;
  std::unique_ptr<store::Database> database_;  // Last, so that its jobs finish while the rest still exists.
};

}  // namespace sayso::gate
