// `sayso screen`: the personal data, secrets and planted instructions in files and pipes.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/policy_source.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"
#include "json/parse.hpp"
#include "policy/screening.hpp"
#include "screen/detectors.hpp"
#include "screen/injection.hpp"
#include "screen/pieces.hpp"
#include "screen/vault.hpp"

namespace sayso::cli {
namespace {

constexpr std::size_t max_screened_line_bytes = std::size_t{64} << 20U;

struct ScreenFlags {
  std::vector<std::string> files;
  Setting policy;
  bool mask = false;
  bool injections = false;
  bool exit_code = false;
};

Result<screen::Detectors> detectors_of(const Console& console, const Setting& name) {
  if (!name) return screen::Detectors();
  const PolicySource file = SAYSO_TRY(PolicySource::read(*name));
  const policy::Policy policy = SAYSO_TRY(file.loaded());
  if (!policy.screening)
    return invalid(fmt::format("{} has no `screening`", visible(file.name)), "add that key, or leave out --policy");
  if (!policy.screening->remote.empty()) console.remark("The policy's remote detectors are not asked.");
  return policy.screening->detectors;
}

// Enough to know the value by, and too little to use. Nothing of a password is that little.
std::string hint_of(const screen::Span& span, std::string_view text) {
  const std::string_view value = span.in(text);
  if (span.kind.ends_with("password")) return "";
  return shortened(value, std::min<std::size_t>(value.size() / 5, 6));
}

// A place in a file, as editors count it.
struct TextPlace {
  std::size_t line = 1;
  std::size_t column = 1;

  void advance(std::string_view text) {
    if (const std::size_t last = text.rfind('\n'); last != std::string_view::npos) {
      line += static_cast<std::size_t>(std::ranges::count(text, '\n'));
      column = 1;
      text.remove_prefix(last + 1);
    }
    column += count_code_points(text);
  }
};

class Screener {
 public:
  Screener(const ScreenFlags& flags, screen::Detectors detectors) : flags_(flags), detectors_(std::move(detectors)) {}

  Result<> read_text(const std::string& file) {
    InputFile input = SAYSO_TRY(InputFile::open(file));
    screen::Pieces pieces(detectors_, !flags_.mask || flags_.injections);
    TextPlace place;
    for (bool first = true, more = true; more; first = false) {
      std::string_view lines = SAYSO_TRY(input.next_lines(max_screened_line_bytes));
      more = !lines.empty();
      if (first) SAYSO_TRY(refuse_other_than_text(file, lines));
      if (first && !flags_.mask) lines = without_bom(lines);
      const screen::Piece piece = pieces.add(lines, more);
      count(piece.spans, piece.injections);
      SAYSO_TRY(flags_.mask ? print_masked(piece) : Console::print(finding_lines(file, piece, place)));
    }
    return {};
  }

  Result<> read_json_lines(const std::string& file) {
    InputFile input = SAYSO_TRY(InputFile::open(file));
    for (std::size_t number = 1;;) {
      std::string_view lines = SAYSO_TRY(input.next_lines(max_screened_line_bytes));
      if (lines.empty()) return {};
      if (lines.ends_with('\n')) lines.remove_suffix(1);
      std::string answers;
      for (const std::string_view line : split_lines(lines)) {
        const auto answer = answer_to(line);
        if (!answer) {
          SAYSO_TRY(Console::print_verbatim(answers));
          return invalid(fmt::format("{}:{}: {}", visible(file), number, answer.error().cause),
                         R"(give {"text": "…"} on each line, or leave out --json to screen plain text)");
        }
        answers += *answer;
        ++number;
      }
      SAYSO_TRY(Console::print_verbatim(answers));
    }
  }

  [[nodiscard]] Result<> finish(const Console& console) const {
    std::vector<std::string> parts;
    parts.reserve(counts_.size());
    for (const auto& [type, count] : counts_) parts.push_back(fmt::format("{} {}", count, type));
    const std::string found = fmt::format("{}", fmt::join(parts, ", "));
    if (flags_.exit_code && !parts.empty())
      return invalid("found " + found, "remove them, or list the harmless values in a policy's `screening.allow`");
    console.remark(parts.empty() ? "Nothing found." : "Found " + found + ".");
    return {};
  }

 private:
  // In UTF-16 nothing would be found, which must not pass for there being nothing.
  static Result<> refuse_other_than_text(const std::string& file, std::string_view start) {
    if (!start.contains('\0') && !start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) return {};
    return invalid(fmt::format("{} is UTF-16 or binary, not UTF-8 text", file == "-" ? "the input" : visible(file)),
                   "convert it, as with `iconv -f UTF-16 -t UTF-8`");
  }

  void count(std::span<const screen::Span> spans, std::span<const screen::Injection> injections) {
    for (const screen::Span& span : spans) ++counts_[span.type];
    if (!injections.empty()) counts_["INJECTION"] += injections.size();
  }

  static Lines finding_lines(const std::string& file, const screen::Piece& piece, TextPlace& place) {
    std::multimap<std::size_t, Line> findings;
    for (const screen::Span& span : piece.spans) {
      Line line = Line(span.type, Style::warning) + dim(fmt::format(" {:.2f}", span.score));
      if (!span.kind.empty()) line += Line(" ") + span.kind;
      if (const std::string hint = hint_of(span, piece.text); !hint.empty()) line += " " + hint;
      findings.emplace(span.start, std::move(line));
    }
    for (const screen::Injection& injection : piece.injections) {
      findings.emplace(injection.start, Line("INJECTION", Style::bad) +
                                            fmt::format(" {}: it {}", screen::signs.of(injection.sign), injection.why));
    }
    Lines lines;
    std::size_t passed = 0;
    for (const auto& [start, finding] : findings) {
      place.advance(piece.text.substr(passed, start - passed));
      passed = start;
      lines.push_back(dim(fmt::format("{}{}:{}: ", file == "-" ? "" : file + ":", place.line, place.column)) + finding);
    }
    place.advance(piece.text.substr(passed));
    return lines;
  }

  Result<> print_masked(const screen::Piece& piece) {
    std::string masked = vault_.mask(piece.text, piece.spans);
    if (masked.empty() || !Console::output_is_terminal()) return Console::print_verbatim(masked);
    if (masked.ends_with('\n')) masked.pop_back();
    const auto lines = split_lines(masked);
    return Console::print(Lines(lines.begin(), lines.end()));
  }

  // A line of output, or nothing for a blank line.
  Result<std::string> answer_to(std::string_view line) {
    if (trimmed(without_bom(line)).empty()) return "";
    const auto row = json::parse(line, json::max_wrapped_depth);
    // The parser's own message may quote the line.
    if (!row) return invalid("the line is not valid JSON", "");
    const std::string* text = (*row)["text"].if_string();
    if (text == nullptr) return invalid("the line has no string named `text`", "");

    const auto spans = detectors_.find(*text);
    const auto injections = flags_.injections ? screen::find_injections(*text) : std::vector<screen::Injection>();
    count(spans, injections);
    std::string answer = R"({"spans":[)";
    for (const screen::Span& span : spans) {
      // A type's name needs no escaping.
      answer += fmt::format(R"({}{{"type":"{}","start":{},"end":{}}})", &span == spans.data() ? "" : ",", span.type,
                            span.start, span.end);
    }
    answer += ']';
    if (flags_.injections) {
      json::Array items;
      for (const screen::Injection& each : injections)
        items.emplace_back(
            json::Object{{"kind", screen::signs.of(each.sign)}, {"start", each.start}, {"end", each.end}});
      answer += R"(,"injections":)" + json_line(std::move(items));
    }
    if (flags_.mask) answer += R"(,"text":)" + json_line(vault_.mask(*text, spans));
    return answer + "}\n";
  }

  const ScreenFlags& flags_;
  screen::Detectors detectors_;
  screen::Vault vault_;
  std::map<std::string, std::size_t> counts_;
};

Result<> screen_files(const Console& console, const ScreenFlags& flags) {
  Screener screener(flags, SAYSO_TRY(detectors_of(console, flags.policy)));
  for (const std::string& file : flags.files.empty() ? std::vector<std::string>{"-"} : flags.files)
    SAYSO_TRY(console.wants_json() ? screener.read_json_lines(file) : screener.read_text(file));
  return screener.finish(console);
}

}  // namespace

void add_screen_command(const Command& parent) {
  const auto flags = std::make_shared<ScreenFlags>();
  parent
      .add("screen", "Find personal data, secrets and planted instructions in text",
           {"sayso screen notes.txt .env", "git diff | sayso screen --exit-code",
            "tail -f app.log | sayso screen --mask", "sayso screen texts.jsonl --json --policy policy.yaml"})
      .repeated("FILE", "", R"(Text, or under --json {"text": …} on each line (default: standard input))", flags->files)
      .option("--policy", "FILE", "Use this policy's threshold, patterns and allow-lists", flags->policy)
      .flag("--mask", "Print the text with placeholders for the values", flags->mask)
      .flag("--injections", "Look for planted instructions under --json and --mask too", flags->injections)
      .flag("--exit-code", "Exit 1 if anything is found", flags->exit_code)
      .runs([flags](const Console& console, const GateChoice&) { return screen_files(console, *flags); });
}

}  // namespace sayso::cli
