// Query parameters that several routes read alike.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "api/call.hpp"

namespace sayso::api {

[[nodiscard]] inline Result<std::optional<Instant>> time_param(const Call& call, std::string_view name) {
  const auto text = call.param(name);
  if (!text) return std::nullopt;
  return SAYSO_TRY(parse_instant(*text));
}

[[nodiscard]] inline Result<std::optional<std::string>> hex_param(const Call& call, std::string_view name,
                                                                  std::size_t at_least, std::string remedy) {
  auto text = call.param(name);
  if (text && (text->size() < at_least || text->size() > 32 ||
               text->find_first_not_of("0123456789abcdef") != std::string::npos)) {
    return invalid(fmt::format("\"{}\" cannot be {}", name, in_quotes(*text)), std::move(remedy));
  }
  return text;
}

[[nodiscard]] inline Result<Duration> wait_param(const Call& call) {
  constexpr std::chrono::seconds longest_wait{3600};
  const std::string text = call.param("wait").value_or("0");
  double seconds = -1;
  const auto [rest, problem] =
      std::from_chars(text.data(), text.data() + text.size(), seconds, std::chars_format::fixed);
  if (problem != std::errc{} || rest != text.data() + text.size() || !(seconds >= 0)) {
    return invalid(fmt::format("\"wait\" is {}", in_quotes(text)), "give a number of seconds, such as 30");
  }
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::min<double>(seconds, longest_wait.count())));
}

// One of two words, and `off` where it is absent.
[[nodiscard]] inline Result<bool> switch_param(const Call& call, std::string_view name, std::string_view off,
                                               std::string_view on) {
  return SAYSO_TRY(call.choice_param(name, Names<bool, 2>{{off, on}})).value_or(false);
}

// Of a session, a tool or a server.
[[nodiscard]] inline Result<std::string> take_name(json::Fields& fields, std::string_view key) {
  std::string name = SAYSO_TRY(fields.string(key, Action::max_name_bytes));
  SAYSO_TRY(Action::check_name(key, name));
  return name;
}

}  // namespace sayso::api
