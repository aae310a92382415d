#include "cli/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <thread>

#include "base/ascii.hpp"
#include "cli/error_view.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"

namespace sayso::cli {
namespace {

// Keys pressed this soon after something was shown cannot be an answer to it.
constexpr auto reaction_time = std::chrono::milliseconds(200);

winsize size_of(int terminal) {
  winsize size{};
  if (ioctl(terminal, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return {.ws_row = 24, .ws_col = 80};
  return size;
}

Screen screen_of(int stream) {
  if (isatty(stream) == 0) return {};
  return {.width = size_of(stream).ws_col, .colour = !environment("NO_COLOR") && environment("TERM") != "dumb"};
}

std::string rendered(const Lines& lines, int stream) {
  const Screen screen = screen_of(stream);
  std::string text;
  for (const Line& line : lines) text += line.render(screen);
  return text;
}

Result<> write_to(std::FILE* stream, std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0) return {};
  return invalid(fmt::format("cannot write the output: {}", std::strerror(errno)),
                 "what was written is incomplete, but any change that the command made stands");
}

// Where standard error fails, there is nowhere left to say so.
void tell(std::string_view bytes) { std::ignore = write_to(stderr, bytes); }

Result<std::string> answer_to(const Line& question) {
  std::string prompt = "\r" + rendered({(question + " ").prose()}, STDERR_FILENO);
  prompt.pop_back();
  tcdrain(STDERR_FILENO);
  std::this_thread::sleep_for(reaction_time);
  if (tcflush(STDIN_FILENO, TCIFLUSH) != 0) return file_error("use", "the terminal");
  SAYSO_TRY(write_to(stderr, prompt));

  // A terminal hands over one line for each read, and stdio's buffer would keep input from the flush.
  std::array<char, 4096> buffer;
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  const std::string_view line(buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  if (!line.ends_with('\n')) {
    tell("\n");
    return invalid("the question was not answered", "");
  }
  return std::string(trimmed(line));
}

}  // namespace

bool Console::output_is_terminal() { return isatty(STDOUT_FILENO) != 0; }

bool Console::errors_are_terminal() { return isatty(STDERR_FILENO) != 0; }

std::size_t Console::output_width() { return screen_of(STDOUT_FILENO).width; }

Result<> Console::report(const json::Value& document, const Lines& lines) const {
  return json_ ? print_verbatim(json_line(document) + '\n') : print(lines);
}

Result<> Console::print(const Lines& lines) { return print_verbatim(rendered(lines, STDOUT_FILENO)); }

Result<> Console::print_verbatim(std::string_view bytes) { return write_to(stdout, bytes); }

void Console::remark(const Line& line) const {
  if (!json_) tell(rendered({Line(line).prose()}, STDERR_FILENO));
}

void Console::report_error(const Error& error) const {
  if (!json_) return tell(rendered(error_view(error), STDERR_FILENO));
  json::Object problem{{"code", name_of(error.code)}, {"detail", error.message()}};
  for (const auto& [field, text] : error.fields) {
    const bool is_place = field == "line" || field == "column";
    problem.set(field, is_place ? json::Value(std::strtoull(text.c_str(), nullptr, 10)) : text);
  }
  tell(json_line(problem) + '\n');
}

void Console::show_progress(std::string_view text) {
  if (isatty(STDERR_FILENO) != 0) tell(fmt::format("\r{:40}\r", text));
}

std::optional<Dialogue> Dialogue::open() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return std::nullopt;
  return Dialogue();
}

Result<> Dialogue::show(const Lines& lines) const {
  std::string text = rendered(lines, STDERR_FILENO);
  const auto rows = std::ranges::count(text, '\n');
  if (rows >= size_of(STDERR_FILENO).ws_row) {
    const Line notice(fmt::format("That was {} rows, more than the screen holds. Scroll up for the rest.", rows),
                      Style::warning);
    text += rendered({Line(notice).prose()}, STDERR_FILENO);
  }
  return write_to(stderr, text);
}

Result<std::string> Dialogue::ask(const Line& question) const { return answer_to(question); }

Result<std::string> Dialogue::ask_secret(const Line& question) const {
  termios usual{};
  if (tcgetattr(STDIN_FILENO, &usual) != 0) return file_error("use", "the terminal");
  termios silent = usual;
  silent.c_lflag = (usual.c_lflag & ~tcflag_t{ECHO | ISIG}) | ECHONL;
  // Ctrl-C ends the line rather than the process, which would leave the echo off.
  silent.c_cc[VEOL] = usual.c_cc[VINTR];
  if (tcsetattr(STDIN_FILENO, TCSANOW, &silent) != 0) return file_error("use", "the terminal");
  auto answer = answer_to(question);
  tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
  return answer;
}

Result<> Dialogue::confirm(Lines shown, const Line& question) const {
  shown.emplace_back();
  SAYSO_TRY(show(shown));
  if (SAYSO_TRY(choose(question, {"yes", "no"})) != "yes") return invalid("declined, so nothing changed", "");
  return {};
}

Result<std::string_view> Dialogue::choose(const Line& question, std::initializer_list<std::string_view> words) const {
  Line prompt = question;
  for (const std::string_view word : words) prompt += " [" + bold(word.substr(0, 1)) + "]" + word.substr(1);
  for (;;) {
    const std::string answer = lower_ascii(SAYSO_TRY(answer_to(prompt + ":")));
    if (answer.empty()) return *std::rbegin(words);
    for (const std::string_view word : words) {
      if (answer == word || answer == word.substr(0, 1)) return word;
    }
  }
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(blank)));
  return text.substr(0, text.find_last_not_of(blank) + 1);
}

}  // namespace sayso::cli
