#include "cli/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <span>
#include <utility>

#include "base/ascii.hpp"
#include "json/canonical.hpp"

namespace sayso::cli {
namespace {

// How Line begins to spell a hidden character.
constexpr std::string_view unmasked_start = "<U+";

std::string utf16_escapes(char32_t code_point) {
  const auto unit = [](std::uint32_t bits) { return fmt::format("\\u{:04x}", bits); };
  if (code_point < 0x10000) return unit(code_point);
  const std::uint32_t offset = code_point - 0x10000;
  return unit(0xD800 + (offset >> 10U)) + unit(0xDC00 + (offset & 0x3FFU));
}

bool has_parts(const json::Value& value) {
  return (value.if_object() && !value.as_object().empty()) || !elements_of(value).empty();
}

void indent_json(std::string& out, const json::Value& value, const std::string& margin) {
  if (!has_parts(value)) {
    out += json_line(value);
    return;
  }
  const std::string inner = margin + "  ";
  const char* separator = value.if_object() ? "{\n" : "[\n";
  const auto add = [&](const std::string& key, const json::Value& part) {
    out += std::exchange(separator, ",\n") + inner + key;
    indent_json(out, part, inner);
  };
  if (value.if_object()) {
    for (const auto& [key, member] : value.as_object()) add(json_line(key) + ": ", member);
  }
  for (const json::Value& item : elements_of(value)) add("", item);
  out += '\n' + margin + (value.if_object() ? '}' : ']');
}

Line as_literal(std::string_view text) {
  std::string escaped = "\"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"' || byte == '\\' || byte == '\n' || text.substr(at).starts_with(unmasked_start)) escaped += '\\';
    escaped += byte == '\n' ? 'n' : byte;
  }
  return escaped + '"';
}

// Letters of other scripts can pass for Latin ones.
Line script_notice(std::string_view text) {
  const bool ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
  return ascii ? Line() : dim(" (not ASCII)");
}

Line key_line(std::string_view key) {
  return is_word(key, "_-") ? Line(key, Style::accent) : as_literal(key) + script_notice(key);
}

// A block has no escapes and no closing quote, so a text that needs either is quoted instead.
bool reads_as_block(const json::Value& value) {
  const std::string* text = value.if_string();
  return text && text->contains('\n') && !text->contains(unmasked_start) && !text->contains("↵") &&
         !text->ends_with(' ');
}

void add_value(Lines& to, const json::Value& value, const Line& first, std::size_t indent);

void add_member(Lines& to, const Line& key, const json::Value& value, const Line& first, std::size_t indent) {
  if (has_parts(value) || reads_as_block(value)) {
    to.push_back(first + (key + ":").exact());
    add_value(to, value, spaces(indent + 2), indent + 2);
  } else {
    to.push_back(first + (key + ": " + value_line(value)).exact());
  }
}

// `first` goes before the value's first line, and `indent` spaces before each other.
void add_value(Lines& to, const json::Value& value, const Line& first, std::size_t indent) {
  const std::size_t start = to.size();
  const auto margin = [&] { return to.size() == start ? first : spaces(indent); };
  if (reads_as_block(value)) {
    const auto pieces = split_lines(value.as_string());
    for (const std::string_view& piece : pieces) {
      const bool last = &piece == &pieces.back();
      if (!last || !piece.empty()) to.push_back(margin() + (dim("│ ") + piece + dim(last ? "" : "↵")).exact());
    }
  } else if (!has_parts(value)) {
    to.push_back(first + value_line(value).exact());
  } else if (value.if_object()) {
    for (const auto& [key, member] : value.as_object()) add_member(to, key_line(key), member, margin(), indent);
  } else {
    for (const json::Value& item : value.as_array()) {
      // Two blocks in a row are told apart by the dash.
      add_value(to, item, margin() + dim("- "), indent + 2);
    }
  }
}

void add_replacement(Lines& to, const Line& path, const json::Value* before, const json::Value* after) {
  Lines old_lines;
  Lines new_lines;
  if (before) add_member(old_lines, path, *before, {}, 0);
  if (after) add_member(new_lines, path, *after, {}, 0);

  const auto [old_from, new_from] = std::ranges::mismatch(old_lines, new_lines);
  const auto [old_to, new_to] = std::mismatch(old_lines.rbegin(), std::reverse_iterator(old_from), new_lines.rbegin(),
                                              std::reverse_iterator(new_from));
  const auto add_unchanged = [&](std::ptrdiff_t count) {
    if (count > 0) to.push_back(dim("    ⋮ " + counted(static_cast<std::size_t>(count), "unchanged line")));
  };
  if (old_from != old_lines.begin()) to.push_back("  " + old_lines.front());
  add_unchanged(old_from - old_lines.begin() - 1);
  for (const Line& line : std::span(old_from, old_to.base())) to.push_back(Line("- ", Style::bad) + line);
  for (const Line& line : std::span(new_from, new_to.base())) to.push_back(Line("+ ", Style::good) + line);
  add_unchanged(old_to - old_lines.rbegin());
}

// A null pointer stands for a member that is absent.
void add_changes(Lines& to, const Line& path, const json::Value* before, const json::Value* after) {
  if (!before || !after) return add_replacement(to, path, before, after);
  if (*before == *after) return;
  if (before->if_object() && after->if_object()) {
    std::set<std::string_view> keys;
    for (const json::Value* side : {before, after}) {
      for (const json::Member& member : side->as_object()) keys.insert(member.key);
    }
    for (const std::string_view key : keys) {
      add_changes(to, path + (path.empty() ? "" : ".") + key_line(key), before->as_object().find(key),
                  after->as_object().find(key));
    }
  } else if (before->if_array() && after->if_array() && before->as_array().size() == after->as_array().size()) {
    for (std::size_t i = 0; i < before->as_array().size(); ++i) {
      add_changes(to, path + fmt::format("[{}]", i), &before->as_array()[i], &after->as_array()[i]);
    }
  } else {
    add_replacement(to, path, before, after);
  }
}

}  // namespace

std::string json_line(const json::Value& value) {
  const std::string canonical = json::canonical(value);
  std::string escaped;
  for (std::string_view rest = canonical; !rest.empty();) {
    const std::string_view character = first_character(rest);
    if (is_hidden(character)) {
      constexpr char32_t replacement = 0xFFFD;
      const bool stray_byte = character.size() == 1 && static_cast<unsigned char>(character.front()) >= 0x80;
      escaped += utf16_escapes(stray_byte ? replacement : code_point_of(character));
    } else {
      escaped += character;
    }
    rest.remove_prefix(character.size());
  }
  return escaped;
}

std::string json_indented(const json::Value& value) {
  std::string text;
  indent_json(text, value, "");
  return text + '\n';
}

Line name_line(std::string_view name) {
  return is_word(name, "_-.:/@*") ? name : as_literal(name) + script_notice(name);
}

Lines text_block(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  Lines lines;
  for (const std::string_view piece : split_lines(text)) lines.push_back((dim("│ ") + piece).exact());
  return lines;
}

Lines value_lines(const json::Value& value) {
  Lines lines;
  add_value(lines, value, {}, 0);
  return lines;
}

Line value_line(const json::Value& value) {
  if (const std::string* text = value.if_string()) return as_literal(*text) + script_notice(*text);
  return {json_line(value), value.if_array() || value.if_object() ? Style::plain : Style::bold};
}

Lines change_lines(const json::Value& before, const json::Value& after) {
  Lines lines;
  add_changes(lines, {}, &before, &after);
  return lines;
}

std::string plain(const json::Value& value) {
  if (value.is_null()) return "";
  if (value.if_string()) return value.as_string();
  if (!value.if_array()) return json_line(value);
  std::string list;
  for (const json::Value& item : value.as_array()) list += (list.empty() ? "" : ", ") + plain(item);
  return list;
}

}  // namespace sayso::cli
