// The syntax tree of a bash script.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ascii.hpp"

namespace sayso::shell {

struct Node;
struct Parameter;
struct Part;

// A word as written.
using Parts = std::vector<Part>;

struct Part {
  enum class Kind { literal, parameter, command, process, arithmetic };
  Kind kind = Kind::literal;
  bool quoted = false;
  std::string text;  // Of a literal, with quotes and escapes removed.
  // Shared, because brace expansion copies parts.
  std::shared_ptr<const Parameter> parameter;
  std::shared_ptr<const Node> body;  // For arithmetic, a node of that kind.

  [[nodiscard]] bool is_bare() const { return kind == Kind::literal && !quoted; }
};

struct Parameter {
  std::string name;
  bool braced = false;
  char sigil = 0;  // '#' for the length, '!' for indirection.
  std::optional<Parts> index;
  std::string operation;  // Such as ":-" or "##". ":" alone takes a substring.
  Parts operand;
};

struct Assignment {
  std::string name;
  std::optional<Parts> index;
  bool appends = false;
  Parts value;
  std::optional<std::vector<Parts>> elements;  // Of `name=(…)`.
};

struct Redirect {
  enum class Kind { read, write, append, read_write, copy_input, copy_output, here_string, here_document };
  Kind kind = Kind::read;
  int descriptor = 0;
  std::string variable;           // Of `{name}>`.
  std::shared_ptr<Parts> target;  // The parser fills in a here-document when it reaches the end of the line.
};

struct Node {
  enum class Kind {
    simple,           // `assignments`, then `words`. `arrays` are the `name=(…)` given to `declare` and its kin.
    list,             // `children` in turn, joined by their `link`.
    pipeline,         // `children`.
    negation,         // `! children[0]`.
    background,       // `children[0] &`.
    subshell,         // `( children[0] )`.
    branch,           // `children` are condition, body, condition, body… and perhaps the `else`.
    while_loop,       // `children` are the condition and the body.
    for_loop,         // `for name in words; do children[0]; done`.
    select_loop,      // The same, but a person picks the word.
    arithmetic_loop,  // `for (( words[0]; words[1]; words[2] )); do children[0]; done`.
    choice,           // `case words[0] in children esac`.
    arm,              // `words ) children[0]`, with `falls_through` for `;&` and `;;&`.
    function,         // `name() children[0]`.
    arithmetic,       // `(( words[0] ))`.
    condition,        // `[[ words ]]`.
  };
  enum class Link { always, on_success, on_failure };

  Kind kind = Kind::list;
  Link link = Link::always;
  bool falls_through = false;
  bool declares = false;  // Its words of the form `name=value` are not split.
  std::string name;
  std::vector<Node> children;
  std::vector<Parts> words;
  std::vector<Assignment> assignments;
  std::vector<Assignment> arrays;
  std::vector<Redirect> redirects;
  std::string_view source;
};

struct Tree {
  std::vector<Node> lines;        // Bash reads and runs these one at a time, so those before a fault still run.
  std::string fault;              // Why the rest could not be parsed.
  std::string doubt;              // Something that was parsed, but that some version of bash may read differently.
  std::string bashism;            // Something to which a plain `sh` gives another meaning.
  std::deque<std::string> texts;  // What `Node::source` points into.
};

[[nodiscard]] std::unique_ptr<const Tree> parse(std::string_view text);

[[nodiscard]] constexpr bool is_name_start(char c) { return is_letter(c) || c == '_'; }
[[nodiscard]] constexpr bool is_name_part(char c) { return is_name_start(c) || is_digit(c); }

// The variable's name with which the text begins, or nothing.
[[nodiscard]] std::string_view leading_name(std::string_view text);
[[nodiscard]] bool is_name(std::string_view text);
// The value of up to six digits.
[[nodiscard]] std::optional<std::size_t> small_number(std::string_view text);
[[nodiscard]] bool is_among(std::string_view text, std::initializer_list<std::string_view> choices);

// The text of a word without quotes or expansions, or else nothing.
[[nodiscard]] std::string_view bare_text(const Parts& word);
// Adds text to a word, joining it to the last part if that is alike.
void add_literal(Parts& word, std::string_view text, bool quoted);

// What `$'body'` stands for.
[[nodiscard]] std::string decode_ansi_c(std::string_view body);

}  // namespace sayso::shell
