#pragma once

#include <string_view>

#include "base/result.hpp"
#include "cli/line.hpp"

namespace sayso::cli {

// Adds to an error at a `line` and `column` that line of the text, for `error_view` to point into.
[[nodiscard]] Error with_source(Error error, std::string_view text);
[[nodiscard]] Lines error_view(const Error& error);

}  // namespace sayso::cli
