#include "schema/regex_syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace sayso::schema {
namespace {

constexpr std::size_t max_pattern_bytes = 8192;
constexpr int max_nesting = 32;

// As the insides of a character class.
constexpr std::string_view spaces =
    R"(\x09-\x0D\x20\xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF})";
constexpr std::string_view non_spaces =
    R"(\x00-\x08\x0E-\x1F\x21-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E})"
    R"(\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF})";

// Each long name of a general category, then the short one that RE2 knows.
constexpr std::string_view categories =
    " Letter=L Uppercase_Letter=Lu Lowercase_Letter=Ll Titlecase_Letter=Lt Modifier_Letter=Lm Other_Letter=Lo"
    " Mark=M Combining_Mark=M Nonspacing_Mark=Mn Spacing_Mark=Mc Enclosing_Mark=Me"
    " Number=N Decimal_Number=Nd digit=Nd Letter_Number=Nl Other_Number=No"
    " Punctuation=P punct=P Connector_Punctuation=Pc Dash_Punctuation=Pd Open_Punctuation=Ps Close_Punctuation=Pe"
    " Initial_Punctuation=Pi Final_Punctuation=Pf Other_Punctuation=Po"
    " Symbol=S Math_Symbol=Sm Currency_Symbol=Sc Modifier_Symbol=Sk Other_Symbol=So"
    " Separator=Z Space_Separator=Zs Line_Separator=Zl Paragraph_Separator=Zp"
    " Control=Cc cntrl=Cc Format=Cf Private_Use=Co Surrogate=Cs ";

// One character or a set of them, spelled for the inside of a class.
struct Characters {
  std::string text;
  bool is_set = false;
};

Characters code_point(unsigned value) { return {fmt::format("\\x{{{:X}}}", value)}; }

Term run(std::string re2) { return {.re2 = std::move(re2)}; }

std::unexpected<Error> unsupported(std::string_view what) {
  return invalid(fmt::format("the pattern uses {}, which is not supported", what),
                 "rewrite it, or combine simpler patterns with allOf and not");
}

std::unexpected<Error> malformed(std::string_view what) {
  return invalid(fmt::format("the pattern has {}", what), "write an ECMA-262 (JavaScript) regular expression");
}

class Translator {
 public:
  explicit Translator(std::string_view pattern) : rest_(pattern) {}

  Result<Term> whole() {
    Term term = SAYSO_TRY(alternatives(0));
    if (!rest_.empty()) return malformed("a ) that closes nothing");
    return term;
  }

 private:
  bool take(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    if (found) rest_.remove_prefix(prefix.size());
    return found;
  }

  std::optional<std::string_view> take_until(char closer) {
    const std::size_t end = rest_.find(closer);
    if (end == std::string_view::npos) return std::nullopt;
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  std::optional<unsigned> take_number(int base, std::size_t exact_digits = 0) {
    const std::string_view digits = exact_digits > 0 ? rest_.substr(0, exact_digits) : rest_;
    unsigned value = 0;
    const auto [end, problem] = std::from_chars(digits.begin(), digits.end(), value, base);
    const auto length = static_cast<std::size_t>(end - digits.begin());
    if (problem != std::errc{} || length < exact_digits) return std::nullopt;
    rest_.remove_prefix(length);
    return value;
  }

  [[nodiscard]] bool digit_at(std::size_t at) const {
    return at < rest_.size() && rest_[at] >= '0' && rest_[at] <= '9';
  }

  [[nodiscard]] bool at_quantifier() const {
    return !rest_.empty() && (std::string_view("*+?").contains(rest_[0]) || (rest_[0] == '{' && digit_at(1)));
  }

  Result<Term> alternatives(int nesting) {
    if (nesting > max_nesting) return unsupported(fmt::format("groups nested more than {} deep", max_nesting));
    Term group{.kind = Term::Kind::group};
    do {
      group.inside.push_back(SAYSO_TRY(sequence(nesting)));
    } while (take("|"));

    std::vector<std::string_view> runs;
    for (const Sequence& terms : group.inside) {
      if (terms.size() > 1 || terms[0].kind != Term::Kind::run) return group;
      runs.emplace_back(terms[0].re2);
    }
    return run(fmt::format("(?:{})", fmt::join(runs, "|")));
  }

  Result<Sequence> sequence(int nesting) {
    Sequence terms;
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      Term next = SAYSO_TRY(term(nesting));
      if (next.kind == Term::Kind::run && !terms.empty() && terms.back().kind == Term::Kind::run) {
        terms.back().re2 += next.re2;
      } else {
        terms.push_back(std::move(next));
      }
    }
    if (terms.empty()) terms.push_back(run(""));
    return terms;
  }

  Result<Term> term(int nesting) {
    if (at_quantifier()) return malformed("a repetition of nothing");
    for (const std::string_view assertion : {"^", "$", "\\b"}) {
      if (take(assertion)) return run(std::string(assertion));
    }
    // RE2's own \B also holds between the bytes of one character.
    if (take("\\B")) return Term{.kind = Term::Kind::not_ahead, .inside = {{run("\\b")}}};

    Term repeated = SAYSO_TRY(take("(") ? group(nesting) : character_term());
    if (!at_quantifier()) return repeated;
    if (repeated.kind != Term::Kind::run) return unsupported("a lookahead inside a repetition");
    repeated.re2 += SAYSO_TRY(quantifier());
    take("?");  // Laziness changes which text matches, never whether any does.
    return repeated;
  }

  Result<std::string> quantifier() {
    if (!take("{")) return std::string(1, std::exchange(rest_, rest_.substr(1))[0]);
    const auto least = take_number(10);
    const auto most = take(",") ? take_number(10) : least;
    if (!least || !take("}")) return malformed("a malformed {least,most}");
    if (std::max(*least, most.value_or(0)) > 1000) {
      return invalid("the pattern has a repetition count over 1000", "use + or *, with minLength and maxLength");
    }
    return most ? fmt::format("{{{},{}}}", *least, *most) : fmt::format("{{{},}}", *least);
  }

  Result<Term> group(int nesting) {
    auto kind = Term::Kind::group;
    if (take("?=")) {
      kind = Term::Kind::ahead;
    } else if (take("?!")) {
      kind = Term::Kind::not_ahead;
    } else if (take("?<=") || take("?<!")) {
      return unsupported("a lookbehind");
    } else if (take("?<") || take("?P<")) {
      if (!take_until('>')) return malformed("a group name with no end");
    } else if (!take("?:") && take("?")) {
      return unsupported("inline flags or a special group");
    }
    Term inner = SAYSO_TRY(alternatives(nesting + 1));
    if (!take(")")) return malformed("a ( that is never closed");
    if (kind == Term::Kind::group) return inner;
    return Term{.kind = kind, .inside = {{std::move(inner)}}};
  }

  Result<Term> character_term() {
    if (take(".")) return run(R"([^\n\r\x{2028}\x{2029}])");
    if (take("[")) return character_class();
    if (rest_.starts_with("{,")) return malformed("{,most}, which engines read differently (write {0,most})");
    return run("[" + SAYSO_TRY(characters()).text + "]");
  }

  Result<Term> character_class() {
    const bool negated = take("^");
    std::string inside;
    while (!take("]")) {
      if (rest_.empty()) return malformed("a [ that is never closed");
      if (rest_.starts_with("[:") && rest_.substr(0, rest_.find(']')).ends_with(':'))
        return unsupported("a POSIX class");
      const Characters first = SAYSO_TRY(characters());
      inside += first.text;
      if (rest_.size() > 1 && !rest_.starts_with("-]") && take("-")) {
        const Characters last = SAYSO_TRY(characters());
        inside += (first.is_set || last.is_set ? "\\-" : "-") + last.text;
      }
    }
    if (inside.empty()) return run(negated ? R"([\x00-\x{10FFFF}])" : R"([^\x00-\x{10FFFF}])");
    return run((negated ? "[^" : "[") + inside + "]");
  }

  Result<Characters> characters() {
    if (take("\\")) return escape();
    const auto first = static_cast<unsigned char>(rest_[0]);
    std::size_t length = 1;
    while (!starts_character(rest_, length)) ++length;
    const std::string_view text = std::exchange(rest_, rest_.substr(length)).substr(0, length);
    return first < 0x80 && std::isalnum(first) == 0 ? code_point(first) : Characters{std::string(text)};
  }

  Result<Characters> escape() {
    if (rest_.empty()) return malformed("a \\ at its end");
    if (take("\\")) return code_point('\\');
    if (std::isalnum(static_cast<unsigned char>(rest_[0])) == 0) return characters();
    const char letter = std::exchange(rest_, rest_.substr(1))[0];
    if (std::string_view("dDwW").contains(letter)) return Characters{{'\\', letter}, true};
    if (std::string_view("tnvfr").contains(letter)) return Characters{{'\\', letter}};
    if (letter == 's' || letter == 'S') return Characters{std::string(letter == 's' ? spaces : non_spaces), true};
    if (letter == 'p' || letter == 'P') return property(letter);
    if (letter == 'u') return unicode_escape();
    if (letter == 'b') return code_point('\b');
    if (letter == '0' && !digit_at(0)) return code_point(0);
    if (letter == 'x') {
      if (const auto value = take_number(16, 2)) return code_point(*value);
    }
    if (letter == 'c' && !rest_.empty() && std::isalpha(static_cast<unsigned char>(rest_[0])) != 0) {
      return code_point(static_cast<unsigned char>(std::exchange(rest_, rest_.substr(1))[0]) % 32U);
    }
    if (letter == 'k' || (letter >= '1' && letter <= '9')) return unsupported("a backreference");
    return malformed(fmt::format("an unknown or unfinished escape, \\{}", letter));
  }

  Result<Characters> unicode_escape() {
    const bool braced = take("{");
    auto value = take_number(16, braced ? 0 : 4);
    if (!value || *value > 0x10FFFF || (braced && !take("}"))) return malformed("a malformed \\u escape");
    if (!braced && *value >= 0xD800 && *value < 0xDC00 && take("\\u")) {
      const unsigned low = take_number(16, 4).value_or(0);
      if (low >= 0xDC00 && low < 0xE000) value = 0x10000 + ((*value - 0xD800) << 10U) + (low - 0xDC00);
    }
    if (*value >= 0xD800 && *value < 0xE000) return unsupported("half of a surrogate pair");
    return code_point(*value);
  }

  Result<Characters> property(char letter) {
    const auto written = take("{") ? take_until('}') : std::nullopt;
    if (!written) return malformed("a \\p with no {name}");
    std::string_view name = *written;
    for (const std::string_view key : {"General_Category=", "gc=", "Script=", "sc="}) {
      if (written->starts_with(key)) name.remove_prefix(key.size());
    }
    // RE2's C leaves out the unassigned code points.
    const auto fits_name = [](unsigned char byte) { return std::isalpha(byte) != 0 || byte == '_'; };
    if (name == "C" || !std::ranges::all_of(name, fits_name)) return unsupported("the property " + in_quotes(*written));
    if (name == "ASCII") return Characters{letter == 'p' ? "[:ascii:]" : "[:^ascii:]", true};
    if (const std::size_t at = categories.find(fmt::format(" {}=", name)); at != std::string_view::npos) {
      name = categories.substr(at + name.size() + 2);
      name = name.substr(0, name.find(' '));
    }
    return Characters{fmt::format("\\{}{{{}}}", letter, name), true};
  }

  std::string_view rest_;
};

}  // namespace

Result<Term> translate_regex(std::string_view pattern) {
  if (pattern.size() > max_pattern_bytes) {
    return invalid(fmt::format("the pattern is longer than {} bytes", max_pattern_bytes), "split it up with anyOf");
  }
  return Translator(pattern).whole();
}

}  // namespace sayso::schema
