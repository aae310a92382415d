#include "base/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <vector>

#include "base/utf8.hpp"

namespace sayso {
namespace {

bool hides_or_acts(utf8proc_int32_t code_point) {
  constexpr utf8proc_int32_t blank_braille = 0x2800;
  const utf8proc_property_t* property = utf8proc_get_property(code_point);
  switch (property->category) {
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_CF:
    case UTF8PROC_CATEGORY_CN:
    case UTF8PROC_CATEGORY_CO:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP:
      return true;
    case UTF8PROC_CATEGORY_ZS:
      return code_point != ' ';
    default:
      return property->ignorable != 0 || code_point == blank_braille;
  }
}

// Insertions, deletions, replacements and swaps of neighbours each count one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::vector<std::size_t>> cost(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(cost[0].begin(), cost[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    cost[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (from[i - 1] != to[j - 1])});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::optional<std::size_t> first_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const Decoded next = decode_first(text.substr(at));
    if (next.code_point < 0) return at;
    at += next.length;
  }
  return std::nullopt;
}

std::size_t count_code_points(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_trailing_byte));
}

std::string_view without_bom(std::string_view text) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  return text.starts_with(bom) ? text.substr(bom.size()) : text;
}

std::string case_folded(std::string_view text) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                                   static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_COMPOSE));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owned(bytes, std::free);
  return length < 0 ? std::string(text) : std::string(bytes, bytes + length);
}

std::string shortened(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && is_trailing_byte(text[max_bytes])) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "…";
}

std::string visible(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Decoded next = decode_first(text);
    if (next.code_point < 0) {
      shown += fmt::format("<0x{:02X}>", static_cast<unsigned char>(text.front()));
    } else if (hides_or_acts(next.code_point)) {
      shown += fmt::format("<U+{:04X}>", next.code_point);
    } else {
      shown += text.substr(0, next.length);
    }
    text.remove_prefix(next.length);
  }
  return shown;
}

std::string in_quotes(std::string_view text) { return '"' + visible(shortened(text, 80)) + '"'; }

std::optional<std::string_view> closest(std::string_view word, std::span<const std::string_view> candidates) {
  if (word.size() > 128) return std::nullopt;
  std::optional<std::string_view> best;
  std::size_t distance_to_beat = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    const std::size_t distance = edit_distance(case_folded(word), case_folded(candidate));
    if (distance < distance_to_beat && distance < candidate.size()) {
      best = candidate;
      distance_to_beat = distance;
    }
  }
  return best;
}

std::string suggest(std::string_view word, std::span<const std::string_view> candidates) {
  if (const auto match = closest(word, candidates)) return fmt::format("did you mean {}?", in_quotes(*match));
  if (candidates.empty()) return "remove it";
  return "use one of: " + visible(shortened(fmt::format("{}", fmt::join(candidates, ", ")), 400));
}

}  // namespace sayso
