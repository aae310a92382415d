#include "cli/error_view.hpp"

#include <fmt/format.h>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "cli/values.hpp"

namespace sayso::cli {
namespace {

std::size_t number_in(const Error& error, const std::string& field) {
  const auto found = error.fields.find(field);
  return found != error.fields.end() ? parse_integer<std::size_t>(found->second).value_or(0) : 0;
}

// The source line with a caret under it. A long line is shown only near the caret.
Lines source_excerpt(const Error& error) {
  constexpr std::size_t characters_before = 50;
  constexpr std::size_t excerpt_columns = 72;
  std::string_view rest = error.fields.at("source");
  const std::size_t column = number_in(error, "column");
  Line before = dim(column > characters_before + 1 ? "…" : "");
  for (std::size_t at = 1; at < column && !rest.empty(); ++at) {
    const std::string_view character = first_character(rest);
    if (at + characters_before >= column) before += character;
    rest.remove_prefix(character.size());
  }
  const std::string number = std::to_string(number_in(error, "line"));
  return {dim(fmt::format(" {} │ ", number)) + (before + rest).cut(std::max(excerpt_columns, before.columns() + 2)),
          spaces(number.size() + 2) + dim("│ ") + spaces(before.columns()) + Line("^", Style::bad)};
}

}  // namespace

Error with_source(Error error, std::string_view text) {
  const auto lines = split_lines(without_bom(text));
  const std::size_t number = number_in(error, "line");
  if (number >= 1 && number <= lines.size()) {
    std::string_view source = lines[number - 1];
    if (source.ends_with('\r')) source.remove_suffix(1);
    error.fields["source"] = source;
  }
  return error;
}

Lines error_view(const Error& error) {
  Lines lines{Line("error: ", Style::bad) + Line(error.cause).prose()};
  if (error.fields.contains("source")) append(lines, source_excerpt(error));
  if (!error.remedy.empty()) lines.push_back(Line(" hint: ", Style::accent) + Line(error.remedy).prose());
  return lines;
}

}  // namespace sayso::cli
