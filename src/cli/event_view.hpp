#pragma once

#include "cli/line.hpp"
#include "json/value.hpp"

namespace sayso::cli {

// A row of /v1/events. In a request's own history, the request is not named again.
enum class EventPlace { log, history };
[[nodiscard]] Lines event_view(const json::Value& row, EventPlace place);

}  // namespace sayso::cli
