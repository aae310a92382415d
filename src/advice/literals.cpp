#include "advice/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/utf8.hpp"
#include "json/canonical.hpp"

namespace sayso::advice {
namespace {

bool is_identifier(std::string_view word) {
  static constexpr auto reserved = std::to_array<std::string_view>(
      {"as",  "break", "const",     "continue", "else",    "false",  "for",  "function", "if",   "import", "in",
       "let", "loop",  "namespace", "null",     "package", "return", "true", "var",      "void", "while"});
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
  return !word.empty() && word.front() > '9' && word.find_first_not_of(letters) == std::string_view::npos &&
         std::ranges::count(reserved, word) == 0;
}

}  // namespace

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const auto [point, size] = decode_first(text);
    if (point < 0) throw std::invalid_argument("the text is not UTF-8");
    text.remove_prefix(size);
    if (point == '"' || point == '\\') literal += '\\';
    if (point >= ' ' && point <= '~') {
      literal += static_cast<char>(point);
    } else {
      literal += point > 0xFFFF ? fmt::format("\\U{:08X}", point) : fmt::format("\\u{:04X}", point);
    }
  }
  return literal + '"';
}

std::string cel_literal(const json::Value& value) {
  std::vector<std::string> parts;
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) parts.push_back(cel_literal(item));
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (const json::Object* members = value.if_object()) {
    for (const auto& [key, member] : *members) parts.push_back(string_literal(key) + ": " + cel_literal(member));
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
  return value.if_string() != nullptr ? string_literal(value.as_string()) : json::canonical(value);
}

std::string cel_member(std::string_view holder, std::string_view key) {
  return is_identifier(key) ? fmt::format("{}.{}", holder, key) : fmt::format("{}[{}]", holder, string_literal(key));
}

}  // namespace sayso::advice
