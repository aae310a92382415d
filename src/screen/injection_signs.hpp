// The parts of `find_injections`. None gives its findings in any order.
#pragma once

#include <utf8proc.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"
#include "screen/injection.hpp"
#include "screen/offset_map.hpp"

namespace sayso::screen::planted {

struct Character {
  static constexpr utf8proc_int32_t not_utf8 = 0xFFFD;

  utf8proc_int32_t code = not_utf8;
  std::size_t size = 1;
};

// The text must not be empty.
[[nodiscard]] inline Character first_character(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return {.code = text.front()};
  const auto [code, size] = decode_first(text);
  return code >= 0 ? Character{code, size} : Character{};
}

void find_hidden(std::string_view text, std::vector<Injection>& found);
void find_phrases(std::string_view text, std::vector<Injection>& found);

// Readable text that was written in base64 or hex.
struct Payload {
  Range range;
  std::string_view encoding;
  std::string text;
};
[[nodiscard]] std::vector<Payload> payloads_in(std::string_view text);

// A text as phrases are sought in it. Escapes are resolved. Case, accents, invisible characters and the differences
// between look-alike letters are gone. Each run of space and emphasis marks is one space, or a newline if it had one.
class PlainText {
 public:
  explicit PlainText(std::string_view original);

  [[nodiscard]] const std::string& text() const { return plain_; }
  [[nodiscard]] Range original(Range plain) const { return shifts_.original(plain); }

  // The same treatment of the characters beyond ASCII alone, for a pattern.
  [[nodiscard]] static std::string with_plain_letters(std::string_view pattern);

 private:
  void add(utf8proc_int32_t code);

  std::string plain_;
  OffsetMap shifts_;
};

}  // namespace sayso::screen::planted
