#include "cli/line.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/names.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace sayso::cli {
namespace {

constexpr auto sgr_codes = names<Style>("", "1", "2", "32", "31", "33", "36", "7;33");
constexpr std::string_view continuation_mark = "↪ ";
constexpr std::size_t narrowest_screen = 16;
constexpr std::size_t column_gap = 2;

// A combining mark counts too: too high a guess only wraps early, while too low a one lets the terminal wrap.
std::size_t columns_of(std::string_view character) {
  if (character.size() == 1) return 1;
  return static_cast<std::size_t>(std::max(1, utf8proc_charwidth(static_cast<int>(code_point_of(character)))));
}

template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    visit(character);
    text.remove_prefix(character.size());
  }
}

}  // namespace

std::string_view first_character(std::string_view text) { return text.substr(0, decode_first(text).length); }

char32_t code_point_of(std::string_view character) { return static_cast<char32_t>(decode_first(character).code_point); }

bool is_hidden(std::string_view character) {
  const bool printable_ascii = character.front() >= ' ' && character.front() <= '~';
  return !printable_ascii && visible(character) != character;
}

Line::Line(std::string_view text, Style style) {
  for_each_character(text, [&](std::string_view character) {
    if (is_hidden(character)) return append(visible(character), Style::unmasked);
    append(character, style);
  });
}

void Line::append(std::string_view shown, Style style) {
  if (spans_.empty() || spans_.back().style != style) spans_.push_back({.style = style});
  spans_.back().text += shown;
}

Line& Line::operator+=(const Line& more) {
  if (more.wrap_ != Wrap::unset) {
    wrap_ = more.wrap_;
    hang_ = columns() + more.hang_;
  }
  for (const Span& span : more.spans_) append(span.text, span.style);
  return *this;
}

Line Line::exact() && {
  wrap_ = Wrap::exact;
  hang_ = 0;
  return std::move(*this);
}

Line Line::prose() && {
  wrap_ = Wrap::prose;
  hang_ = 0;
  return std::move(*this);
}

std::size_t Line::columns() const {
  std::size_t total = 0;
  for (const Span& span : spans_) {
    for_each_character(span.text, [&](std::string_view character) { total += columns_of(character); });
  }
  return total;
}

Line Line::padded(std::size_t width) const { return *this + spaces(width - std::min(width, columns())); }

Line Line::cut(std::size_t width) const {
  if (columns() <= width) return *this;
  Line kept;
  std::size_t used = 0;
  for (const Span& span : spans_) {
    for_each_character(span.text, [&](std::string_view character) {
      used += columns_of(character);
      if (used < width) kept.append(character, span.style);
    });
  }
  return kept + dim("…");
}

std::string Line::render_row(bool colour) const {
  std::string row;
  for (const auto& [style, text] : spans_) {
    row += colour && style != Style::plain ? fmt::format("\x1B[{}m{}\x1B[0m", sgr_codes.of(style), text) : text;
  }
  return row + '\n';
}

std::string Line::render(Screen screen) const {
  if (screen.width == 0) return render_row(screen.colour);
  const std::size_t width = std::max(screen.width, narrowest_screen);
  Line margin = spaces(std::min(hang_, width / 2));
  if (wrap_ != Wrap::prose) margin += dim(continuation_mark);
  const std::size_t margin_columns = margin.columns();

  std::string rows;
  Line row;
  Line word;  // Held back, so that it can move to the next row whole.
  std::size_t row_columns = 0;
  std::size_t word_columns = 0;
  const auto place_word = [&] {
    row += std::exchange(word, {});
    row_columns += std::exchange(word_columns, 0);
  };
  for (const Span& span : spans_) {
    for_each_character(span.text, [&](std::string_view character) {
      if (row_columns + word_columns + columns_of(character) > width) {
        if (word_columns > width / 4) place_word();
        rows += std::exchange(row, margin).render_row(screen.colour);
        row_columns = margin_columns;
      }
      word.append(character, span.style);
      word_columns += columns_of(character);
      if (character == " ") place_word();
    });
  }
  place_word();
  return rows + row.render_row(screen.colour);
}

void append(Lines& to, const Lines& lines, const Line& first, const Line& rest) {
  for (const Line& line : lines) to.push_back((&line == lines.data() ? first : rest) + line);
}

Lines table(const std::vector<std::string_view>& headings, const std::vector<Lines>& rows, std::size_t width) {
  Lines heading_row;
  std::vector<std::size_t> widths;
  widths.reserve(headings.size());
  for (const std::string_view heading : headings) widths.push_back(heading_row.emplace_back(dim(heading)).columns());
  for (const Lines& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].columns());
  }
  if (width > 0) {
    // The first column names the row, so it is never cut.
    constexpr std::size_t narrowest_cell = 4;
    while (std::reduce(widths.begin(), widths.end()) + column_gap * (widths.size() - 1) > width) {
      std::size_t& widest = *std::max_element(widths.begin() + 1, widths.end());
      if (widest <= narrowest_cell) break;
      widest = std::min(widest - 1, width);
    }
  }

  const auto joined = [&](const Lines& cells) {
    Line line;
    std::size_t start = 0;
    for (std::size_t i = 0; i < widths.size(); start += widths[i++] + column_gap) {
      if (!cells[i].empty()) line = line.padded(start) + cells[i].cut(widths[i]);
    }
    return std::move(line).exact();
  };
  Lines lines{joined(heading_row)};
  for (const Lines& row : rows) lines.push_back(joined(row));
  return lines;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size(); start += pieces.back().size() + 1) {
    pieces.push_back(text.substr(start, text.find('\n', start) - start));
  }
  return pieces;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace sayso::cli
