#include "notify/lookalikes.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "base/utf8.hpp"

namespace sayso::notify {
namespace {

// Matches a word in one script. Any script that is not named here counts as one and the same.
std::string unmixed_pattern() {
  // These are written beside Latin without spaces, as UTS 39 allows.
  constexpr std::string_view mixes_freely =
      R"(\p{Common}\p{Inherited}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Bopomofo})";
  std::string pattern;
  std::string named;
  for (const std::string_view script : {"Latin", "Cyrillic", "Greek", "Armenian", "Georgian", "Hebrew", "Arabic",
                                        "Devanagari", "Bengali", "Tamil", "Thai", "Cherokee", "Coptic", "Lisu"}) {
    pattern += fmt::format(R"([{}\p{{{}}}]*|)", mixes_freely, script);
    named += fmt::format(R"(\p{{{}}})", script);
  }
  return fmt::format("{}[^{}]*", pattern, named);
}

bool is_styled(utf8proc_int32_t character) {
  constexpr utf8proc_int32_t last_everyday = 0x2FF;  // As in m².
  utf8proc_int32_t plain = 0;
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);  // NOLINT(*EnumCast*)
  return character > last_everyday && utf8proc_decompose_char(character, &plain, 1, options, nullptr) == 1 &&
         plain < 0x80 && std::isalnum(plain) != 0;
}

bool has_styled(std::string_view word) {
  while (!word.empty()) {
    const auto [character, size] = decode_first(word);
    if (character < 0 || is_styled(character)) return true;
    word.remove_prefix(size);
  }
  return false;
}

bool can_mislead(const std::string& text) {
  if (std::ranges::all_of(text, [](char byte) { return static_cast<unsigned char>(byte) < 0x80; })) return false;
  // A word runs across the dots of an address, or a host spelled wholly in Cyrillic would pass beside its ".com".
  static const RE2 any_word(R"(([\pL\pM\pN.@_]+))");
  static const RE2 unmixed(unmixed_pattern());
  re2::StringPiece rest(text);
  for (std::string word; RE2::FindAndConsume(&rest, any_word, &word);) {
    if (!RE2::FullMatch(word, unmixed) || has_styled(word)) return true;
  }
  return false;
}

bool holds_lookalike(const json::Value& value) {
  if (const json::Array* items = value.if_array()) return std::ranges::any_of(*items, holds_lookalike);
  if (const json::Object* members = value.if_object()) {
    return std::ranges::any_of(
        *members, [](const json::Member& member) { return can_mislead(member.key) || holds_lookalike(member.value); });
  }
  return value.if_string() != nullptr && can_mislead(value.as_string());
}

}  // namespace

bool has_lookalikes(const Action& action) {
  const std::array names{action.tool(), action.agent(), action.session(), action.on_behalf_of().value_or("")};
  return std::ranges::any_of(names, can_mislead) || holds_lookalike(action.args()) || holds_lookalike(action.context());
}

}  // namespace sayso::notify
