#pragma once

#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "gate/gate.hpp"
#include "notify/config.hpp"

namespace sayso::notify {

inline constexpr std::int64_t max_rows_per_write = 250;

// What the notifier's threads share.
struct Context {
  gate::Gate& gate;
  Config config;
  std::function<void(std::string_view event, json::Object fields)> warn;
  std::string holder;  // Names this process in leases.
  std::stop_token stop;

  template <class UseCase>
  [[nodiscard]] auto read(UseCase use_case) const {
    return gate.run(gate::Access::read, gate::Caller::system(), std::move(use_case));
  }
  // Every write shares the store's one writer with the agents' calls, so each must be small.
  template <class Change>
  [[nodiscard]] Result<> write(Change change) const {
    return gate.run(gate::Access::write, gate::Caller::system(), [&](gate::Work& work) -> Result<> {
      change(work);
      return {};
    });
  }

  // In as many writes as it takes to keep them so.
  template <class T, class Change>
  [[nodiscard]] Result<> write_each(const std::vector<T>& all, Change change) const {
    for (std::span rest(all); !rest.empty();) {
      const auto some = rest.first(std::min<std::size_t>(rest.size(), max_rows_per_write));
      SAYSO_TRY(write([&](gate::Work& work) {
        for (const T& one : some) change(work, one);
      }));
      rest = rest.subspan(some.size());
    }
    return {};
  }
};

// For work that is done now and then.
class Timer {
 public:
  explicit Timer(Duration period) : period_(period) {}

  // True the first time, and then once in each period.
  [[nodiscard]] bool rings() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_) return false;
    next_ = now + period_;
    return true;
  }

 private:
  Duration period_;
  std::chrono::steady_clock::time_point next_;
};

// One second after the first failure, and twice as long after each other.
[[nodiscard]] constexpr Duration backoff(std::int64_t failures, Duration longest) {
  return std::min<Duration>(std::chrono::seconds(std::int64_t{1} << std::min<std::int64_t>(failures - 1, 20)), longest);
}

}  // namespace sayso::notify
