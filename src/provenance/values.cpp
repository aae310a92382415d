#include "provenance/values.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/ascii.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace sayso::provenance {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view openers = "([{<\"'`*";
constexpr std::string_view closers = ")]}>\"'`*.,;:!?";
constexpr auto nowhere = std::string_view::npos;

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

std::string_view without_closers(std::string_view text) { return text.substr(0, text.find_last_not_of(closers) + 1); }

std::string normal_url(std::string_view url) {
  for (const std::string_view scheme : {"http://", "https://"}) {
    if (lower_ascii(url.substr(0, scheme.size())) != scheme) continue;
    url.remove_prefix(scheme.size());
    break;
  }
  const std::size_t host_end = std::min(url.find_first_of("/?#"), url.size());
  const std::string_view rest = url.substr(host_end);
  return lower_ascii(url.substr(0, host_end)) + std::string(rest == "/" ? "" : rest);
}

std::string normal_amount(std::string_view amount) {
  static const RE2 with_fraction(R"(-?\d+\.\d+)");
  if (!RE2::FullMatch(amount, with_fraction)) return std::string(amount);
  amount = amount.substr(0, amount.find_last_not_of('0') + 1);
  if (amount.ends_with('.')) amount.remove_suffix(1);
  return std::string(amount);
}

// `notes.txt` is no link, but `notes.zip` and `notes.md` may be: each ending here is one that no domain has.
bool could_be_a_host(std::string_view name) {
  static constexpr std::array<std::string_view, 28> file_endings{
      "txt", "doc",  "docx", "xls", "xlsx", "ppt", "pptx", "pdf", "csv", "json", "yaml", "yml", "toml", "xml",
      "htm", "html", "png",  "jpg", "jpeg", "gif", "svg",  "log", "js",  "ts",   "cpp",  "hpp", "css",  "ics"};
  static const RE2 address(R"(\d{1,3}(?:\.\d{1,3}){3})");
  if (RE2::FullMatch(name, address)) return true;
  const std::string ending = lower_ascii(name.substr(name.rfind('.') + 1));
  return ending.size() >= 2 && !is_digit(ending.front()) && std::ranges::count(file_endings, ending) == 0;
}

// Curly quotes, and the scripts that put no spaces between words.
bool is_wide_boundary(std::string_view from) {
  static const RE2 boundary(R"([\p{Pi}\p{Pf}\p{Zs}\x{2014}\x{2026}\x{3001}\x{3008}-\x{3011}\x{FF01}\x{FF08}\x{FF09})"
                            R"(\x{FF0C}\x{FF1A}\x{FF1B}\x{FF1F}\x{3002}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}])");
  re2::StringPiece rest(from.data(), from.size());
  return RE2::Consume(&rest, boundary);
}

bool opens_a_value(std::string_view before, std::string_view value) {
  before = before.substr(0, before.find_last_not_of(openers) + 1);
  if (before.empty()) return true;
  const char last = before.back();
  const char second_last = before.size() > 1 ? before[before.size() - 2] : ' ';
  // One group of a number that is written in groups.
  if (last == ' ' && value.contains(' ') && is_digit(second_last) && is_digit(value.front())) return false;
  if (blanks.contains(last) || last == ';') return true;
  if (last == ',') return !is_digit(second_last) || !is_digit(value.front());
  if (last == ':') return is_letter(second_last) && value.front() != '/';
  if (is_ascii(last)) return false;
  std::size_t start = before.size() - 1;
  while (start > 0 && is_trailing_byte(before[start])) --start;
  return is_ascii(value.front()) && is_wide_boundary(before.substr(start));
}

bool closes_a_value(std::string_view after, std::string_view value) {
  const bool digits_go_on = after.size() > 1 && is_digit(value.back()) && is_digit(after[1]);
  if (after.starts_with(' ')) return !digits_go_on || !value.contains(' ');
  if (after.starts_with(',') || after.starts_with(';')) return !digits_go_on;
  if (after.starts_with("'s")) after.remove_prefix(2);
  after.remove_prefix(std::min(after.find_first_not_of(closers), after.size()));
  return after.empty() || blanks.contains(after.front()) || (is_ascii(value.back()) && is_wide_boundary(after));
}

}  // namespace

Form Kind::form() const {
  static constexpr auto forms = names<Form>("", "url", "email", "amount", "text", "words");
  return forms.parse(std::string_view(name).substr(0, name.find(':'))).value_or(Form::exact);
}

std::string normal_form(Form form, std::string_view value) {
  if (form == Form::url) return normal_url(value);
  if (form == Form::email) return lower_ascii(value);
  return form == Form::amount ? normal_amount(value) : std::string(value);
}

Digest key_of(const Kind& kind, std::string_view value) {
  return Digest::of(kind.name + ' ' + normal_form(kind.form(), value));
}

std::vector<std::string> links_in(std::string_view text) {
  // A name may hold letters of any script and invisible ones, since look-alikes are the ones that matter.
  static const std::string label = R"([\pL\pN\pM\p{Cf}_%-]+)";
  static const std::string more_labels = R"((?:[.\x{FF0E}])" + label + ")";
  // A user's name is spelled as a host is, so that looking for its `@` never reads past the match.
  static const RE2 link(R"(((?i:[a-z][a-z0-9]*://|\b(?:https?|mailto|tel|sms|javascript):|\bdata:[a-z]+/)[^\s<>"]+|)"
                        R"(//[^\s<>"/][^\s<>"]*)|)"
                        "(" +
                        label + more_labels + "*@)?(" + label + more_labels + "+)" +
                        R"(((?::\d+)?(?:\.?[/?#\\][^\s<>"]*)?))");
  // Keeps the label of a Markdown link apart from its destination.
  std::string spaced(text);
  RE2::GlobalReplace(&spaced, R"(\]\()", "]\"(");

  std::vector<std::string> links;
  re2::StringPiece rest(spaced);
  const char* last_end = nullptr;
  for (std::string schemed, user, host, tail;;) {
    const char* from = rest.data();
    if (!RE2::FindAndConsume(&rest, link, &schemed, &user, &host, &tail)) return links;
    // What trails a link without a space may be read as more of it, as in `https://a.example"x@b.example`.
    const bool trails_a_link = from == last_end && std::string_view(from, rest.data()).find_first_of(blanks) == nowhere;
    const bool is_address = !user.empty() && without_closers(tail).empty() && !trails_a_link;
    if (schemed.empty() && (is_address || !could_be_a_host(host))) continue;
    links.emplace_back(without_closers(schemed.append(user).append(host).append(tail)));
    last_end = rest.data();
  }
}

std::vector<std::string> words_in(std::string_view text) {
  static const RE2 letters(R"(([\pL\pM\p{Cf}]+))");
  std::vector<std::string> words;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string word; RE2::FindAndConsume(&rest, letters, &word);) words.push_back(case_folded(word));
  return words;
}

std::vector<std::string> tokens_in(std::string_view text) {
  std::vector<std::string> tokens;
  for (std::size_t start = text.find_first_not_of(blanks); start != nowhere;) {
    const std::size_t end = text.find_first_of(blanks, start);
    std::string_view token = without_closers(text.substr(start, end - start));
    token.remove_prefix(std::min(token.find_first_not_of(openers), token.size()));
    if (!token.empty()) tokens.emplace_back(token);
    start = text.find_first_not_of(blanks, end);
  }
  return tokens;
}

std::vector<std::string> amounts_in(std::string_view text) {
  static const RE2 amount(R"(\p{Sc}?(-?(?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?)\p{Sc}?)");
  std::vector<std::string> amounts;
  for (const std::string& token : tokens_in(text)) {
    std::string digits;
    if (!RE2::FullMatch(token, amount, &digits)) continue;
    std::erase(digits, ',');
    amounts.push_back(normal_amount(digits));
  }
  return amounts;
}

bool has_whole(std::string_view prose, std::string_view value) {
  // Bounds the work on prose that repeats one character.
  constexpr int max_tries = 1000;
  if (value.empty()) return false;
  std::size_t at = prose.find(value);
  for (int tries = 0; at != nowhere && tries < max_tries; ++tries, at = prose.find(value, at + value.size())) {
    if (opens_a_value(prose.substr(0, at), value) && closes_a_value(prose.substr(at + value.size()), value))
      return true;
  }
  return false;
}

bool known_entry_covers(Form form, std::string_view entry, std::string_view value) {
  const std::string normal = normal_form(form, value);
  if (form == Form::email && entry.starts_with('@')) {
    // One plain address: no list, display name or route to another domain.
    static const RE2 address(R"([a-z0-9._+'-]+(@[^@]+))");
    std::string domain;
    return RE2::FullMatch(normal, address, &domain) && domain == lower_ascii(entry);
  }
  if (form == Form::url && entry.ends_with("/*")) {
    const std::string host = normal_url(entry.substr(0, entry.size() - 2));
    return normal == host || (normal.starts_with(host + '/') && normal.find_first_of(blanks) == nowhere);
  }
  return normal == normal_form(form, entry);
}

}  // namespace sayso::provenance
