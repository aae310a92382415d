// JSON values, for people and for programs.
#pragma once

#include <string>
#include <string_view>

#include "cli/line.hpp"
#include "json/value.hpp"

namespace sayso::cli {

// JSON that reads back as `value`, with each hidden character as a \u escape.
[[nodiscard]] std::string json_line(const json::Value& value);
[[nodiscard]] std::string json_indented(const json::Value& value);

// A name or key: bare where it is one plain ASCII word, else in quotes.
[[nodiscard]] Line name_line(std::string_view name);

// Text behind a bar, a line for a line.
[[nodiscard]] Lines text_block(std::string_view text);

// The whole value, laid out like YAML. No two values look alike: strings, and only they, are quoted or behind a bar.
[[nodiscard]] Lines value_lines(const json::Value& value);

// The value on one line.
[[nodiscard]] Line value_line(const json::Value& value);

// Each place where the values differ, as `-` and `+` lines.
[[nodiscard]] Lines change_lines(const json::Value& before, const json::Value& after);

// A string as it is, the items of a list with commas, nothing for null, and anything else as JSON.
[[nodiscard]] std::string plain(const json::Value& value);

}  // namespace sayso::cli
