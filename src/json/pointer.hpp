#pragma once

#include <string>
#include <string_view>

namespace sayso::json {

// A key as one step of a JSON Pointer (RFC 6901).
[[nodiscard]] inline std::string pointer_token(std::string_view key) {
  std::string token;
  for (const char letter : key) {
    if (letter == '~' || letter == '/') {
      token += letter == '~' ? "~0" : "~1";
    } else {
      token += letter;
    }
  }
  return token;
}

}  // namespace sayso::json
