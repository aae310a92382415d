// Threads for work that blocks. Each request has one to itself, so a call that waits holds up no other.
#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string_view>

#include "base/time.hpp"

namespace sayso::mcp {

// A handle: copies share the threads, which are made as needed and end when idle.
class Workers {
 public:
  Workers();

  void post(std::move_only_function<void()> task) const;
  // Waits for every task to end. False if the time passed first.
  [[nodiscard]] bool drain(Duration at_most) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// A line on standard error, which MCP clients keep as the server's log.
void remark(std::string_view text);

}  // namespace sayso::mcp
