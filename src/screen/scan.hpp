// The inside of the built-in detectors: one pass over folded text, which stops where something may begin.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/ascii.hpp"
#include "base/utf8.hpp"
#include "screen/span.hpp"

namespace sayso::screen::scan {

constexpr bool is_one_of(char c, std::string_view set) { return std::ranges::find(set, c) != set.end(); }

// Scores are hundredths. A shape alone earns one of these, and `Nearby::weigh` moves it.
using Score = int;
inline constexpr Score no_match = 0;
inline constexpr Score needs_label = 10;  // Passes the default threshold only straight after its name.
inline constexpr Score needs_cue = 30;    // Passes it with a telling word nearby.
inline constexpr Score likely = 60;       // Passes it unless it is labelled as something else.
inline constexpr Score sure = 85;
inline constexpr Score cue_bonus = 35;
inline constexpr Score label_bonus = 45;
inline constexpr Score contrary_penalty = 30;

// What a word says about a value near it.
enum class Cue { none, phone, card, ssn, iban, ip, account, id, version, reference };

struct Nearby {
  Cue label = Cue::none;  // From the word that names the value, as in "order no. 12".
  Cue topic = Cue::none;  // From the closest word that speaks of a type.

  [[nodiscard]] Score weigh(Score shape, Cue own, std::initializer_list<Cue> contrary = {}) const;
};

// Reads a bounded stretch on each side.
[[nodiscard]] Nearby words_near(std::string_view text, Range value);

// Whether a character belongs to a script with spaces between its words, one without, or neither.
enum class Script { none, spaced, unspaced };
struct Character {
  Script script;
  std::size_t bytes;
};
[[nodiscard]] Character character_at(std::string_view text, std::size_t at);

struct Scan {
  std::string_view text;
  Score least;
  std::vector<Span> found;
  std::size_t escape_end = 0;  // Of the last escape that the pass has met.

  // Zero beyond either end, so `at(0 - 1)` is safe.
  [[nodiscard]] char at(std::size_t index) const { return index < text.size() ? text[index] : '\0'; }
  [[nodiscard]] char before(std::size_t index) const { return index == escape_end ? '\0' : at(index - 1); }
  [[nodiscard]] bool has(std::size_t index, std::string_view literal) const {
    return index <= text.size() && text.substr(index).starts_with(literal);
  }
  [[nodiscard]] bool has_in_any_case(std::size_t index, std::string_view lower) const {
    return std::ranges::all_of(lower, [&](char c) { return to_lower(at(index++)) == c; });
  }
  // The end of the run that starts at `index`, or of its first `most` bytes.
  template <class Belongs>
  [[nodiscard]] std::size_t skip(std::size_t index, Belongs belongs, std::size_t most = std::string_view::npos) const {
    for (; index < text.size() && most > 0 && belongs(text[index]); --most) ++index;
    return index;
  }
  // Whether it scored enough to be kept.
  bool report(std::string_view type, Range range, Score score, std::string_view kind = {});
};

// Each of these looks at one place, and returns how far it has dealt with the text: the pass does not call it again
// before there. Each reads only a bounded stretch beyond that, which keeps the pass linear.
std::size_t numbers_at(Scan& scan, std::size_t start);
std::size_t iban_at(Scan& scan, std::size_t start);
std::size_t ipv6_at(Scan& scan, std::size_t start);
std::size_t token_at(Scan& scan, Range word);
std::size_t named_secret_after(Scan& scan, Range word);
std::size_t url_password_at(Scan& scan, std::size_t authority);

void ipv4_at(Scan& scan, std::size_t start);
void email_at(Scan& scan, Range at_sign, std::size_t earliest);

// The pass. Its spans are in no order, and may overlap.
void find_built_in(Scan& scan);

}  // namespace sayso::screen::scan
