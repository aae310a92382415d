// The standard streams. Results go to standard output; errors, remarks and dialogue go to standard error.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "cli/line.hpp"
#include "json/value.hpp"

namespace sayso::cli {

class Console {
 public:
  explicit Console(bool json) : json_(json) {}

  [[nodiscard]] bool wants_json() const { return json_; }
  [[nodiscard]] static bool output_is_terminal();
  [[nodiscard]] static bool errors_are_terminal();
  // Zero where the output is no terminal.
  [[nodiscard]] static std::size_t output_width();

  // A result: the document under --json, and else the lines.
  [[nodiscard]] Result<> report(const json::Value& document, const Lines& lines) const;
  [[nodiscard]] static Result<> print(const Lines& lines);
  // For bytes that must arrive unchanged. The caller answers for their being harmless, or not bound for a terminal.
  [[nodiscard]] static Result<> print_verbatim(std::string_view bytes);

  // Left out under --json.
  void remark(const Line& line) const;
  void report_error(const Error& error) const;
  // Replaces the last such line, and only on a terminal. Empty text clears it.
  static void show_progress(std::string_view text);

 private:
  bool json_;
};

// A person at a terminal. Whatever was typed before a question appeared is thrown away, so it answers nothing.
class Dialogue {
 public:
  // Nothing unless standard input and standard error are both terminals.
  [[nodiscard]] static std::optional<Dialogue> open();

  // Says so where the lines are more than the screen holds.
  [[nodiscard]] Result<> show(const Lines& lines) const;

  // Each fails where the input ends instead.
  [[nodiscard]] Result<std::string> ask(const Line& question) const;
  [[nodiscard]] Result<std::string> ask_secret(const Line& question) const;
  // Asks until the answer is one of the words or its first letter. No answer means the last word.
  [[nodiscard]] Result<std::string_view> choose(const Line& question,
                                                std::initializer_list<std::string_view> words) const;
  // Shows the lines and asks. It fails unless the answer is yes.
  [[nodiscard]] Result<> confirm(Lines shown, const Line& question) const;

 private:
  Dialogue() = default;
};

[[nodiscard]] std::string_view trimmed(std::string_view text);

}  // namespace sayso::cli
