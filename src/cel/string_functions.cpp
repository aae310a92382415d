// The standard functions on strings, and the strings extension. Positions count code points.
#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "cel/functions.hpp"
#include "cel/operators.hpp"

namespace sayso::cel {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::uint64_t searched_byte = 2 * cost::scanned_byte;

bool pay_to_scan(Workspace& work, std::string_view text) { return work.spend(text.size() * cost::scanned_byte); }
bool pay_to_store(Workspace& work, std::size_t bytes) { return work.spend(bytes * cost::stored_byte); }

Datum out_of_range() { return Datum::of_error("a position is outside its string"); }
Datum count_of(std::size_t count) { return Datum::of_int(static_cast<std::int64_t>(count)); }

// The offset of the code point after the one at `offset`.
std::size_t next_offset(std::string_view text, std::size_t offset) {
  do {
    ++offset;
  } while (offset < text.size() && is_trailing_byte(text[offset]));
  return offset;
}

// The offset of a code point, or of the end. Nothing for a position outside the text.
std::optional<std::size_t> offset_of(Workspace& work, std::string_view text, Datum position) {
  if (position.integer() < 0 || position.integer() > Wide{text.size()}) return std::nullopt;
  auto remaining = static_cast<std::size_t>(position.integer());
  if (!work.spend(std::min(4 * remaining, text.size()) * searched_byte)) return std::nullopt;
  std::size_t offset = 0;
  for (; remaining > 0 && offset < text.size(); --remaining) offset = next_offset(text, offset);
  return remaining == 0 ? std::optional(offset) : std::nullopt;
}

// memmem takes linear time, which string_view::find does not. The scan is paid for afterwards, by how far it went.
std::size_t find(Workspace& work, std::string_view text, std::string_view part, std::size_t from) {
  if (!work.spend(2 * cost::step + part.size() * searched_byte) || part.size() > text.size() - from) return npos;
  if (part.empty()) return from;
  const auto* found = static_cast<const char*>(memmem(&text[from], text.size() - from, part.data(), part.size()));
  const std::size_t offset = found != nullptr ? static_cast<std::size_t>(found - text.data()) : npos;
  return work.spend((std::min(offset, text.size()) - from) * searched_byte) ? offset : npos;
}

// Cuts `text` around at most `max_cuts` occurrences of `separator`, or around all where that is negative. An empty
// separator occurs at both ends and between code points.
std::vector<Datum> cut(Workspace& work, std::string_view text, std::string_view separator, Wide max_cuts) {
  std::vector<Datum> pieces;
  std::size_t start = 0;
  // A vector that doubles holds up to three times its size while it moves.
  for (std::size_t from = 0; max_cuts != 0 && from <= text.size() && work.spend(3 * cost::stored_item); --max_cuts) {
    const std::size_t found = find(work, text, separator, from);
    if (found == npos) break;
    pieces.push_back(Datum::of_string(text.substr(start, found - start)));
    start = found + separator.size();
    from = separator.empty() ? next_offset(text, start) : start;
  }
  pieces.push_back(Datum::of_string(text.substr(start)));
  return pieces;
}

Datum joined(Workspace& work, Datum list, std::string_view separator) {
  if (!work.spend(list.size() * 2 * cost::step)) return too_costly();
  std::size_t size = 0;
  for (std::size_t position = 0; position < list.size(); ++position) {
    const Datum item = element(work, list, position);
    if (!item.is(Kind::string)) return item.is_error() ? item : work.mismatch("join", item);
    size += item.size() + (position > 0 ? separator.size() : 0);
  }
  if (!pay_to_store(work, size)) return too_costly();
  std::string text;
  text.reserve(size);
  for (std::size_t position = 0; position < list.size(); ++position) {
    text.append(position > 0 ? separator : "").append(element(work, list, position).text());
  }
  return work.keep_text(std::move(text));
}

Datum size(Workspace& work, Datum value) {
  if (value.is(Kind::bytes) || value.is(Kind::list) || value.is(Kind::map)) return count_of(value.size());
  if (!value.is(Kind::string)) return work.mismatch("size", value);
  return pay_to_scan(work, value.text()) ? count_of(count_code_points(value.text())) : too_costly();
}

Datum contains(Workspace& work, Arguments arguments) {
  return Datum::of_bool(find(work, arguments[0].text(), arguments[1].text(), 0) != npos);
}

Datum starts_with(Workspace& work, Arguments arguments) {
  if (!pay_to_scan(work, arguments[1].text())) return too_costly();
  return Datum::of_bool(arguments[0].text().starts_with(arguments[1].text()));
}

Datum ends_with(Workspace& work, Arguments arguments) {
  if (!pay_to_scan(work, arguments[1].text())) return too_costly();
  return Datum::of_bool(arguments[0].text().ends_with(arguments[1].text()));
}

Datum char_at(Workspace& work, Arguments arguments) {
  const std::string_view text = arguments[0].text();
  const auto offset = offset_of(work, text, arguments[1]);
  return offset ? Datum::of_string(text.substr(*offset, next_offset(text, *offset) - *offset)) : out_of_range();
}

Datum position_of(Workspace& work, std::string_view text, std::size_t offset) {
  return offset == npos ? Datum::of_int(-1) : size(work, Datum::of_string(text.substr(0, offset)));
}

Datum index_of(Workspace& work, Arguments arguments) {
  const std::string_view text = arguments[0].text();
  const auto from = arguments.size() > 2 ? offset_of(work, text, arguments[2]) : 0;
  return from ? position_of(work, text, find(work, text, arguments[1].text(), *from)) : out_of_range();
}

Datum last_index_of(Workspace& work, Arguments arguments) {
  const std::string_view text = arguments[0].text();
  const std::string_view part = arguments[1].text();
  const auto latest = arguments.size() > 2 ? offset_of(work, text, arguments[2]) : text.size();
  if (!latest) return out_of_range();
  // rfind can take quadratic time, so this searches forwards through mirror images.
  const std::string_view range = text.substr(0, *latest + part.size());
  if (!work.spend(cost::allocation) || !pay_to_store(work, range.size() + part.size())) return too_costly();
  const std::size_t gap =
      find(work, std::string(range.rbegin(), range.rend()), std::string(part.rbegin(), part.rend()), 0);
  return position_of(work, text, gap == npos ? npos : range.size() - gap - part.size());
}

Datum substring(Workspace& work, Arguments arguments) {
  const std::string_view text = arguments[0].text();
  const auto start = offset_of(work, text, arguments[1]);
  const auto end = arguments.size() > 2 ? offset_of(work, text, arguments[2]) : text.size();
  if (!start || !end) return out_of_range();
  if (*start > *end) return Datum::of_error("a substring ends before it starts");
  return Datum::of_string(text.substr(*start, *end - *start));
}

template <char FromA, char ToA>
Datum change_case(Workspace& work, Datum value) {
  if (!pay_to_store(work, value.size())) return too_costly();
  std::string text(value.text());
  for (char& letter : text) {
    letter = letter >= FromA && letter < FromA + 26 ? static_cast<char>(letter - FromA + ToA) : letter;
  }
  return work.keep_text(std::move(text));
}

Datum replace(Workspace& work, Arguments arguments) {
  const Wide limit = arguments.size() > 3 ? arguments[3].integer() : -1;
  const std::vector<Datum> pieces = cut(work, arguments[0].text(), arguments[1].text(), limit);
  return pieces.size() == 1 ? arguments[0] : joined(work, Datum::of_list(pieces), arguments[2].text());
}

Datum split(Workspace& work, Arguments arguments) {
  const std::string_view text = arguments[0].text();
  const std::string_view separator = arguments[1].text();
  const Wide limit = arguments.size() > 2 ? arguments[2].integer() : -1;
  if (limit == 0) return Datum::of_list({});
  if (!separator.empty()) return work.keep_list(cut(work, text, separator, limit - 1));
  // Splitting into code points leaves out the empty pieces at the two ends.
  std::vector<Datum> pieces = cut(work, text, "", limit);
  std::erase_if(pieces, [](Datum piece) { return piece.size() == 0; });
  return work.keep_list(std::move(pieces));
}

Datum join(Workspace& work, Arguments arguments) {
  return joined(work, arguments[0], arguments.size() > 1 ? arguments[1].text() : "");
}

Datum trim(Workspace& work, Datum value) {
  // Unicode's White_Space property.
  static constexpr auto spaces = std::to_array<std::string_view>(
      {" ",      "\t",     "\n",     "\v",     "\f",     "\r",     "\u0085", "\u00A0", "\u1680",
       "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007", "\u2008",
       "\u2009", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"});
  std::string_view text = value.text();
  for (std::size_t before = npos; text.size() != before;) {
    if (!work.spend(spaces.size() * cost::step)) return too_costly();
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return Datum::of_string(text);
}

Datum reverse(Workspace& work, Datum value) {
  const std::string_view text = value.text();
  if (!pay_to_store(work, 2 * text.size())) return too_costly();
  std::string reversed(text.size(), '\0');
  for (std::size_t start = 0, end = 0; start < text.size(); start = end) {
    end = next_offset(text, start);
    text.copy(&reversed[text.size() - end], end - start, start);
  }
  return work.keep_text(std::move(reversed));
}

Datum quote(Workspace& work, Datum value) {
  constexpr std::string_view special = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view escaped = R"(abfnrtv\")";
  const std::size_t longest = 2 * value.size() + 2;
  if (!pay_to_store(work, longest)) return too_costly();
  std::string quoted = "\"";
  quoted.reserve(longest);
  for (const char letter : value.text()) {
    const std::size_t which = special.find(letter);
    if (which != npos) quoted += '\\';
    quoted += which != npos ? escaped[which] : letter;
  }
  quoted += '"';
  return work.keep_text(std::move(quoted));
}

constexpr auto string_table = std::to_array<Function>({
    {"size", Style::global, "*", unary<size>},
    {"size", Style::method, "*", unary<size>},
    {"contains", Style::method, "ss", contains},
    {"startsWith", Style::method, "ss", starts_with},
    {"endsWith", Style::method, "ss", ends_with},
    {"charAt", Style::method, "si", char_at},
    {"indexOf", Style::method, "ss", index_of},
    {"indexOf", Style::method, "ssi", index_of},
    {"lastIndexOf", Style::method, "ss", last_index_of},
    {"lastIndexOf", Style::method, "ssi", last_index_of},
    {"substring", Style::method, "si", substring},
    {"substring", Style::method, "sii", substring},
    {"lowerAscii", Style::method, "s", unary<change_case<'A', 'a'>>},
    {"upperAscii", Style::method, "s", unary<change_case<'a', 'A'>>},
    {"replace", Style::method, "sss", replace},
    {"replace", Style::method, "sssi", replace},
    {"split", Style::method, "ss", split},
    {"split", Style::method, "ssi", split},
    {"join", Style::method, "l", join},
    {"join", Style::method, "ls", join},
    {"trim", Style::method, "s", unary<trim>},
    {"reverse", Style::method, "s", unary<reverse>},
    {"strings.quote", Style::global, "s", unary<quote>},
});

}  // namespace

std::span<const Function> string_functions() { return string_table; }

}  // namespace sayso::cel
