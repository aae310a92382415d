#include "schema/pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "schema/regex_syntax.hpp"

namespace sayso::schema {

// A Term, with its runs compiled.
struct Pattern::Step {
  Term::Kind kind;
  std::unique_ptr<RE2> run;
  std::vector<std::vector<Step>> inside;
};

namespace {

using Step = Pattern::Step;

// Each step is a level of recursion when matching.
constexpr std::size_t max_lookaheads = 128;

Result<Step> compile_term(const Term& term, std::size_t& steps) {
  if (++steps > max_lookaheads) return invalid("the pattern has too many lookaheads", "split it up with allOf");
  Step step{.kind = term.kind};
  for (const Sequence& sequence : term.inside) {
    auto& compiled = step.inside.emplace_back();
    for (const Term& inner : sequence) compiled.push_back(SAYSO_TRY(compile_term(inner, steps)));
  }
  if (term.kind != Term::Kind::run) return step;

  RE2::Options options(RE2::Quiet);
  options.set_longest_match(true);
  step.run = std::make_unique<RE2>(term.re2, options);
  if (step.run->ok()) return step;
  return invalid(fmt::format("RE2 cannot run the pattern ({})", visible(shortened(step.run->error(), 120))),
                 "correct or simplify it");
}

class Search {
 public:
  Search(std::string_view text, Work& work) : text_(text), work_(work) {}

  bool anywhere(const Step& root) {
    if (root.run) return run(*root.run, 0, text_.size(), RE2::UNANCHORED);
    for (std::size_t at = 0; at <= text_.size(); ++at) {
      if (is_boundary(at) && matches({.steps = {&root, 1}}, at)) return true;
    }
    return false;
  }

 private:
  // What is left to match: these steps, then what is left outside their group.
  struct Rest {
    std::span<const Step> steps;
    const Rest* outer = nullptr;

    [[nodiscard]] bool empty() const { return steps.empty() && (outer == nullptr || outer->empty()); }
  };

  [[nodiscard]] bool is_boundary(std::size_t at) const { return sayso::starts_character(text_, at); }

  // RE2 is given the whole text, so that ^, $ and \b see beyond the range.
  bool run(const RE2& regex, std::size_t from, std::size_t to, RE2::Anchor anchor, re2::StringPiece* found = nullptr) {
    work_.spend(4 + (to - from) / 8);
    return regex.Match({text_.data(), text_.size()}, from, to, anchor, found, found != nullptr ? 1 : 0);
  }

  bool matches(const Rest& rest, std::size_t at) {
    if (rest.steps.empty()) return rest.outer == nullptr || matches(*rest.outer, at);
    const Step& step = rest.steps.front();
    const Rest after{rest.steps.subspan(1), rest.outer};
    if (step.run) return run_matches(*step.run, after, at);

    const bool is_group = step.kind == Term::Kind::group;
    const bool found = std::ranges::any_of(
        step.inside, [&](const std::vector<Step>& steps) { return matches({steps, is_group ? &after : nullptr}, at); });
    return is_group ? found : found == (step.kind == Term::Kind::ahead) && matches(after, at);
  }

  // Tries the rest from each place where the run could end.
  bool run_matches(const RE2& regex, const Rest& after, std::size_t at) {
    if (after.empty()) return run(regex, at, text_.size(), RE2::ANCHOR_START);
    re2::StringPiece longest;
    if (!run(regex, at, text_.size(), RE2::ANCHOR_START, &longest)) return false;
    if (matches(after, at + longest.size())) return true;
    for (std::size_t end = at; end < at + longest.size(); ++end) {
      if (is_boundary(end) && run(regex, at, end, RE2::ANCHOR_BOTH) && matches(after, end)) return true;
    }
    return false;
  }

  std::string_view text_;
  Work& work_;
};

}  // namespace

Result<Pattern> Pattern::compile(std::string_view source) {
  std::size_t steps = 0;
  const Term term = SAYSO_TRY(translate_regex(source));
  return Pattern(source, std::make_shared<const Step>(SAYSO_TRY(compile_term(term, steps))));
}

bool Pattern::is_found_in(std::string_view text, Work& work) const { return Search(text, work).anywhere(*root_); }

}  // namespace sayso::schema
