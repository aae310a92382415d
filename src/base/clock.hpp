// The system's clock, for the edges of the program. The pure layers are told the time instead.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "base/time.hpp"

namespace sayso {

[[nodiscard]] inline Instant wall_clock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// False where `stop` cut it short.
inline bool pause_for(Duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace sayso
