// Walking through UTF-8 that may not be valid.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace sayso {

constexpr bool is_trailing_byte(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; }

// True also at the text's end.
constexpr bool starts_character(std::string_view text, std::size_t at) {
  return at == text.size() || !is_trailing_byte(text[at]);
}

struct Decoded {
  std::int32_t code_point = -1;  // Negative where the bytes are not UTF-8.
  std::size_t length = 1;
};
[[nodiscard]] Decoded decode_first(std::string_view text);

}  // namespace sayso
