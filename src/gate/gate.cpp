#include "gate/gate.hpp"

#include "gate/sign_in.hpp"

namespace sayso::gate {

std::shared_ptr<const approval::Principal> Gate::recall(const Caller& caller) const {
  const auto config = config_.last_seen();
  const approval::Principal* who = config ? caller.in(*config) : nullptr;
  return who != nullptr ? std::shared_ptr<const approval::Principal>(config, who) : nullptr;
}

void Gate::follow_other_nodes() {
  database_->listen([this](std::optional<std::string_view> news) {
    watchers_.notify(news ? Changes::decoded(*news) : Changes{.missed = true});
  });
}

store::Database::Errand Gate::errand_of(Access access, const Caller& caller, std::shared_ptr<Task> task) {
  auto job = [this, access, caller, task](store::Transaction& transaction) {
    auto config = config_.current(transaction);
    const approval::Principal* who =
        caller.cookie() ? person_in_session(transaction, *config, *caller.cookie()) : caller.in(*config);
    task->caller_is_known = who != nullptr;
    if (who == nullptr) return;
    Work work(transaction, std::move(config), *who, settings_, access == Access::write);
    if (caller.traceparent) work.traceparent = &*caller.traceparent;
    task->perform(work);
    task->needs_write = work.needs_rerun_as_write();
    task->changes = work.take_changes();
    task->tallies = work.take_tallies();
    if (transaction.dialect().has_many_writers && !task->changes.empty()) transaction.announce(task->changes.encoded());
  };
  auto done = [this, caller, task](Result<> committed) {
    if (committed && !task->caller_is_known) {
      committed = caller.cookie() ? fail(Code::unauthenticated, "your sign-in has ended", "sign in again")
                                  : fail(Code::unauthenticated, "the token is not known, or has been removed",
                                         "get one from `sayso agent add` or `sayso person add`");
    }
    // Also after a failure, since the commit may have gone through all the same.
    watchers_.notify(task->changes);
    if (!committed) return task->finish(std::move(committed));
    if (task->needs_write) return submit(Access::write, caller, task);
    for (const Tally& tally : task->tallies) settings_.count(tally);
    task->finish({});
  };
  return {.job = std::move(job), .done = std::move(done)};
}

void Gate::submit(Access access, const Caller& caller, std::shared_ptr<Task> task) {
  auto [job, done] = errand_of(access, caller, std::move(task));
  if (access == Access::write) {
    database_->write(std::move(job), std::move(done));
  } else {
    database_->read(std::move(job), std::move(done));
  }
}

}  // namespace sayso::gate
