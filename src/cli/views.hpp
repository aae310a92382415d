// What people read about requests. Pure: the time is passed in.
#pragma once

#include <string>
#include <string_view>

#include "base/time.hpp"
#include "cli/line.hpp"
#include "client/request.hpp"

namespace sayso::cli {

inline constexpr std::size_t short_id_digits = 8;
// With a digest, this just fills 80 columns.
inline constexpr std::size_t label_columns = 9;

// The end of an id, which is its random part.
[[nodiscard]] std::string short_id(std::string_view id);

// Roughly, in one unit: "45s", "3h".
[[nodiscard]] std::string rough_duration(Duration duration);

// One of the API's times, such as 2030-01-31T09:30:00Z.
[[nodiscard]] std::string to_the_second(const json::Value& at);

// A state, effect, risk or event type, coloured by what it means.
[[nodiscard]] Line term_line(std::string_view term);

// What the policy would have said, outside shadow mode.
[[nodiscard]] Line shadow_line(const json::Value& shadow);

// Adds the lines beside a label. Labels alone start at the left edge, which outside text never reaches.
void add_field(Lines& to, std::string_view label, const Lines& lines);

// The whole request. The action comes last, next to any prompt, and is never cut.
[[nodiscard]] Lines request_view(const client::Request& request, Instant now);

// Where the request stands, in a sentence.
[[nodiscard]] Line standing_line(const client::Request& request);

// A row of the table of requests.
inline const std::vector<std::string_view> request_headings{"ID", "AGE", "AGENT", "TOOL", "NEEDS", "ACTION"};
[[nodiscard]] Lines request_row(const client::Request& request, Instant now);

}  // namespace sayso::cli
