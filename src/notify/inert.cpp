#include "notify/inert.hpp"

#include "base/ascii.hpp"
#include "base/text.hpp"

namespace sayso::notify {
namespace {

constexpr std::string_view bracketed = ".:@{\\[";

// Any script's, as far as one byte tells.
bool is_letter(char byte) { return sayso::is_letter(byte) || static_cast<unsigned char>(byte) >= 0x80; }

// A place in the text, beyond whose ends lie spaces.
struct Place {
  std::string_view text;
  std::size_t at;

  [[nodiscard]] char operator[](std::ptrdiff_t offset) const {
    const std::size_t index = at + static_cast<std::size_t>(offset);
    return index < text.size() ? text[index] : ' ';
  }
};

// As in 10.0.0.1, and not in 10.50.
bool is_dot_in_address(Place here) {
  std::ptrdiff_t after = 1;
  while (is_digit(here[after])) ++after;
  return is_digit(here[-1]) && after > 1 && here[after] == '.' && is_digit(here[after + 1]);
}

bool could_act(Place here) {
  switch (here[0]) {
    case '.':
      return (here[-1] != ' ' && is_letter(here[1]) && is_letter(here[2])) || is_dot_in_address(here);
    case ':': {
      const bool is_in_time = is_digit(here[-1]) && is_digit(here[1]) && is_digit(here[2]) && !is_digit(here[3]);
      return here[1] != ' ' && !is_in_time;
    }
    case '@':
      return here[1] != ' ';
    case '{':
      return here[1] == '{';
    case '\\':  // Outlook links \\host\share.
      return here[1] == '\\' && !is_letter(here[-1]) && !is_digit(here[-1]) && here[-1] != ':';
    case '[':
      return bracketed.contains(here[1]) && here[2] == ']';
    default:
      return false;
  }
}

}  // namespace

std::string inert(std::string_view text) {
  const std::string line = visible(text);
  std::string safe;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (could_act({line, at})) {
      safe += {'[', line[at], ']'};
    } else {
      safe += line[at];
    }
  }
  return safe;
}

}  // namespace sayso::notify
