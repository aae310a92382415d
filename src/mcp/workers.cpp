#include "mcp/workers.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <mutex>
#include <thread>
#include <tuple>

#include "base/text.hpp"

namespace sayso::mcp {

struct Workers::State {
  static constexpr std::chrono::seconds longest_idle{30};

  void serve() {
    std::unique_lock lock(mutex);
    while (posted.wait_for(lock, longest_idle, [&] { return !tasks.empty(); })) {
      auto task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      try {
        task();
      } catch (const std::exception& exception) {
        remark(fmt::format("unexpected failure: {}", exception.what()));
      }
      task = nullptr;
      lock.lock();
      if (--unfinished == 0) drained.notify_all();
    }
    --threads;
  }

  std::mutex mutex;
  std::condition_variable posted;
  std::condition_variable drained;
  std::deque<std::move_only_function<void()>> tasks;
  std::size_t unfinished = 0;
  std::size_t threads = 0;
};

Workers::Workers() : state_(std::make_shared<State>()) {}

void Workers::post(std::move_only_function<void()> task) const {
  {
    const std::scoped_lock lock(state_->mutex);
    if (state_->threads == state_->unfinished) {
      std::thread([state = state_] { state->serve(); }).detach();
      ++state_->threads;
    }
    ++state_->unfinished;
    state_->tasks.push_back(std::move(task));
  }
  state_->posted.notify_one();
}

bool Workers::drain(Duration at_most) const {
  std::unique_lock lock(state_->mutex);
  return state_->drained.wait_for(lock, at_most, [&] { return state_->unfinished == 0; });
}

void remark(std::string_view text) { std::ignore = std::fputs(("sayso: " + visible(text) + '\n').c_str(), stderr); }

}  // namespace sayso::mcp
