#include "shell/syntax.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>

namespace sayso::shell {
namespace {

// Takes up to `most` digits off the front of the text.
std::optional<std::uint32_t> take_digits(std::string_view& text, int base, std::size_t most) {
  std::uint32_t value = 0;
  const std::string_view front = text.substr(0, most);
  const auto [end, error] = std::from_chars(front.data(), front.data() + front.size(), value, base);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

// Unlike utf8proc, bash also writes bytes for a value past U+10FFFF, so the word must not just lose it.
void append_code_point(std::string& text, std::uint32_t point) {
  if (point < 0x80) {
    text += static_cast<char>(point);
    return;
  }
  const int following = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>((0xFF80U >> following) | (point >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) text += static_cast<char>(0x80U | ((point >> (6 * i)) & 0x3FU));
}

// `rest` follows a backslash, and is not empty.
void decode_escape(std::string_view& rest, std::string& text) {
  constexpr std::string_view letters = "abeEfnrtv\\'\"?";
  constexpr std::string_view meanings = "\a\b\033\033\f\n\r\t\v\\'\"?";
  if (const auto octal = take_digits(rest, 8, 3)) {
    text += static_cast<char>(*octal);
    return;
  }
  const char letter = rest.front();
  rest.remove_prefix(1);
  const std::size_t hex_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (const std::size_t at = letters.find(letter); at != std::string_view::npos) {
    text += meanings[at];
  } else if (const auto value = take_digits(rest, 16, hex_digits)) {
    if (letter == 'x') {
      text += static_cast<char>(*value);
    } else {
      append_code_point(text, *value);
    }
  } else if (letter == 'c' && !rest.empty()) {
    text += rest.front() == '?' ? '\x7F' : static_cast<char>(rest.front() & 0x1F);
    rest.remove_prefix(rest.starts_with("\\\\") ? 2 : 1);
  } else {
    text += '\\';
    text += letter;
  }
}

}  // namespace

std::string_view leading_name(std::string_view text) {
  if (text.empty() || !is_name_start(text.front())) return {};
  return {text.begin(), std::ranges::find_if_not(text, is_name_part)};
}

bool is_name(std::string_view text) { return !text.empty() && leading_name(text).size() == text.size(); }

std::optional<std::size_t> small_number(std::string_view text) {
  const auto value = take_digits(text, 10, 6);
  if (!value || !text.empty()) return std::nullopt;
  return *value;
}

bool is_among(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

std::string_view bare_text(const Parts& word) {
  if (word.size() != 1 || !word.front().is_bare()) return {};
  return word.front().text;
}

void add_literal(Parts& word, std::string_view text, bool quoted) {
  if (word.empty() || word.back().kind != Part::Kind::literal || word.back().quoted != quoted) {
    word.push_back({.quoted = quoted});
  }
  word.back().text += text;
}

std::string decode_ansi_c(std::string_view body) {
  std::string text;
  while (!body.empty()) {
    const char c = body.front();
    body.remove_prefix(1);
    if (c == '\\' && !body.empty()) {
      decode_escape(body, text);
    } else {
      text += c;
    }
  }
  // Bash keeps strings as C does.
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

}  // namespace sayso::shell
