// `sayso replay`: what a policy would have done with recorded calls.
#include <fmt/format.h>

#include <array>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/policy_source.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"
#include "json/parse.hpp"
#include "policy/inspection.hpp"
#include "policy/shadow.hpp"
#include "server/rehearsal.hpp"

namespace sayso::cli {
namespace {

struct ReplayFlags {
  std::string file;
  std::string policy;
  Setting agent, on_behalf_of;
  bool held = false;
};

Lines rehearsed_lines(std::size_t line_number, const server::Rehearsed& call) {
  constexpr std::size_t number_columns = 6;
  constexpr std::size_t effect_columns = 8;
  constexpr std::size_t max_args_columns = 150;
  constexpr std::size_t max_findings = 3;
  const Line start = dim(std::to_string(line_number)).padded(number_columns) +
                     term_line(policy::effects.of(call.effect)).padded(effect_columns);
  Lines lines{start +
              (name_line(call.action.tool()) + " " + value_line(call.action.args()).cut(max_args_columns)).exact()};
  if (call.effect == policy::Effect::allow) return lines;

  Lines why{dim(call.judgement.reason).prose()};
  for (const inspect::Finding& finding : call.judgement.findings) {
    const std::string words = inspect::in_words(finding);
    if (why.size() > max_findings || policy::risk_of(finding) < call.judgement.risk ||
        call.judgement.reason.contains(words))
      continue;
    why.push_back(dim("It " + words + ".").prose());
  }
  append(lines, why, spaces(start.columns()), spaces(start.columns()));
  return lines;
}

Result<server::Rehearsal> open_rehearsal(const Console& console, const ReplayFlags& flags) {
  const PolicySource source = SAYSO_TRY(PolicySource::read(flags.policy));
  const policy::Policy policy = SAYSO_TRY(source.loaded());
  if (const auto warning = policy::shadow_warning(policy))
    console.remark(Line(*warning, Style::warning) + " It is replayed as if it were enforced.");
  return server::Rehearsal::open(policy, flags.agent.value_or("agent"), flags.on_behalf_of);
}

Result<> replay_traces(const Console& console, const ReplayFlags& flags) {
  constexpr std::size_t max_trace_bytes = std::size_t{64} << 20U;
  server::Rehearsal rehearsal = SAYSO_TRY(open_rehearsal(console, flags));
  InputFile input = SAYSO_TRY(InputFile::open(flags.file));
  std::array<std::size_t, policy::effects.all.size()> counts{};
  std::size_t traces = 0;
  for (std::size_t number = 1;; ++number) {
    const auto text = SAYSO_TRY(input.next_line(max_trace_bytes));
    if (!text) break;
    if (trimmed(without_bom(*text)).empty()) continue;
    const auto trace = json::parse(*text, json::max_wrapped_depth);
    const auto calls = trace ? rehearsal.play(*trace) : std::unexpected(trace.error());
    if (!calls) {
      const Error& error = calls.error();
      return fail(error.code, fmt::format("{}:{}: {}", visible(flags.file), number, error.cause), error.remedy);
    }

    json::Array effects;
    Lines lines;
    for (const server::Rehearsed& call : *calls) {
      effects.emplace_back(policy::effects.of(call.effect));
      ++counts.at(static_cast<std::size_t>(call.effect));
      if (!console.wants_json() && (!flags.held || call.effect != policy::Effect::allow))
        append(lines, rehearsed_lines(number, call));
    }
    ++traces;
    SAYSO_TRY(console.wants_json()
                  ? Console::print_verbatim(json_line(json::Object{{"effects", std::move(effects)}}) + '\n')
                  : Console::print(lines));
  }
  if (console.wants_json()) return {};
  const auto [allowed, asked, denied] = counts;
  return Console::print(
      {fmt::format("{} in {}: {} allowed, {} asked about, {} denied.", counted(allowed + asked + denied, "call"),
                   counted(traces, "trace"), allowed, asked, denied)});
}

}  // namespace

void add_replay_command(const Command& parent) {
  const auto flags = std::make_shared<ReplayFlags>();
  parent
      .add("replay", "Show what a policy does with recorded calls",
           {"sayso replay traces.jsonl --policy policy.yaml --held",
            "sayso replay traces.jsonl --policy preset:coding --json"})
      .required("FILE", "", "A trace on each line, or - for standard input", flags->file)
      .required("--policy", "FILE", "The policy, or preset:NAME", flags->policy)
      .option("--agent", "NAME", "Who makes the calls (default: agent)", flags->agent)
      .option("--for", "NAME", "On whose behalf", flags->on_behalf_of)
      .flag("--held", "Leave out the calls that are allowed", flags->held)
      .runs([flags](const Console& console, const GateChoice&) { return replay_traces(console, *flags); });
}

}  // namespace sayso::cli
