#include "server/chore.hpp"

#include "base/clock.hpp"
#include "notify/context.hpp"
#include "server/log.hpp"

namespace sayso::server {

std::jthread start_chore(std::string name, ChoreStep step) {
  return std::jthread([name = std::move(name), step = std::move(step)](const std::stop_token& stop) mutable {
    for (std::int64_t failures = 0; !stop.stop_requested();) {
      const Result<bool> more = step(stop);
      if (!more && failures == 0) log(LogLevel::error, name + "_failed", {{"detail", more.error().message()}});
      if (more && failures > 0) log(LogLevel::info, name + "_resumed");
      failures = more ? 0 : failures + 1;
      if (more == true) continue;
      const Duration pause = notify::backoff(std::max<std::int64_t>(failures, 1), std::chrono::minutes(1));
      pause_for(pause, stop);
    }
  });
}

}  // namespace sayso::server
