#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/editor.hpp"
#include "cli/policy_source.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"
#include "policy/examples.hpp"
#include "policy/include.hpp"
#include "policy/judge.hpp"
#include "policy/lint.hpp"
#include "policy/load.hpp"
#include "policy/shadow.hpp"

namespace sayso::embedded {
std::string_view policy_schema();
}

namespace sayso::cli {
namespace {

using policy::Policy;

void warn_of_slips(const Console& console, const PolicySource& source, const Policy& policy) {
  if (policy.shadow) console.remark(Line("warning: ", Style::warning) + policy::shadow_warning(policy).value());
  for (const policy::LoadError& slip : policy::likely_slips(policy)) {
    console.remark((Line("warning: ", Style::warning) + slip.to_error(source.name).message()).prose());
  }
}

Result<PolicySource> policy_to_explain(const GateChoice& gate, const Setting& file) {
  if (file) return PolicySource::read(*file);
  const Client client = SAYSO_TRY(connect(gate));
  return PolicySource{{.name = "policy", .text = plain(SAYSO_TRY(client.get("/v1/policy"))["text"])}};
}

Result<Action> action_to_explain(const GateChoice& gate, const Question& question) {
  if (question.request) {
    const Client client = SAYSO_TRY(connect(gate));
    return SAYSO_TRY(client.find_request(*question.request)).action();
  }
  json::Object args = SAYSO_TRY(parse_object(question.args.value_or("{}"), "--args"));
  json::Object context = SAYSO_TRY(parse_object(question.context.value_or("{}"), "--context"));
  return Action::make({.agent = question.agent.value_or("agent"),
                       .on_behalf_of = question.on_behalf_of,
                       .session = question.session.value_or("session"),
                       .tool = question.tool.value_or(""),
                       .args = std::move(args),
                       .context = std::move(context)});
}

Line approval_line(const Policy& policy, const std::string& name) {
  Line line;
  for (const policy::Approval& approval : policy.escalation_chain(name)) {
    line += (line.empty() ? "" : "; then also ") + plain(approval.require) +
            dim(fmt::format(" ({}, within {})", approval.name, format_duration(approval.expires)));
  }
  return std::move(line).prose();
}

Line finding_line(const policy::Finding& finding, const PolicySource& source) {
  Line line = bold(finding.subject) + ": " + finding.outcome;
  if (finding.effect) line += " → " + term_line(policy::effects.of(*finding.effect));
  if (const auto& at = finding.position) {
    line += dim(fmt::format(" ({}:{})", at->file.empty() ? source.name : at->file, at->line));
  }
  return std::move(line).exact();
}

json::Object finding_json(const policy::Finding& finding) {
  return {{"subject", finding.subject},
          {"outcome", finding.outcome},
          {"effect", finding.effect ? policy::effects.of(*finding.effect) : json::Value()},
          {"line", finding.position ? finding.position->line : json::Value()}};
}

}  // namespace

Result<> check_policy(const Console& console, const std::string& file) {
  const PolicySource source = SAYSO_TRY(PolicySource::read(file));
  const Policy policy = SAYSO_TRY(source.loaded());
  warn_of_slips(console, source, policy);
  const std::string contents =
      fmt::format(": {}, {}, {}, {}.", counted(policy.tools.size(), "tool"), counted(policy.rules.size(), "rule"),
                  counted(policy.budgets.size(), "budget"), counted(policy.examples.size(), "example"));
  return console.report(json::Object{{"digest", policy.digest.text()},
                                     {"tools", policy.tools.size()},
                                     {"rules", policy.rules.size()},
                                     {"budgets", policy.budgets.size()},
                                     {"examples", policy.examples.size()}},
                        {(file + " is " + Line("valid", Style::good) + contents).prose()});
}

Result<> test_policy(const Console& console, const std::string& file, const std::vector<std::string>& example_files) {
  const PolicySource source = SAYSO_TRY(PolicySource::read(file));
  const Policy policy = SAYSO_TRY(source.located(source.compile()));

  Lines lines;
  json::Array failures;
  std::size_t count = 0;
  const auto run = [&](const PolicySource& home, const std::vector<policy::Example>& examples) {
    for (const policy::Example& example : examples) {
      ++count;
      const auto contradiction = policy::contradiction(policy, example, wall_clock());
      const Line place = dim(fmt::format("{}:{} ", home.name, example.position.line));
      if (contradiction) {
        lines.push_back(Line("FAIL ", Style::bad) + (place + contradiction->cause).prose());
        failures.emplace_back(
            json::Object{{"file", home.name}, {"line", example.position.line}, {"detail", contradiction->cause}});
      } else {
        lines.push_back(Line("ok   ", Style::good) + (place + example.name.value_or(example.action.tool()) + " → " +
                                                      term_line(policy::effects.of(example.expect)))
                                                         .prose());
      }
    }
  };
  run(source, policy.examples);
  for (const std::string& example_file : example_files) {
    const PolicySource more = SAYSO_TRY(PolicySource::read(example_file));
    run(more, SAYSO_TRY(more.located(policy::load_examples(more.text))));
  }

  if (count == 0) {
    return invalid("there are no examples to test", "add `examples:` to the policy, or name a file of them after it");
  }
  const std::size_t passed = count - failures.size();
  lines.emplace_back(fmt::format("{} passed, {} failed.", passed, failures.size()));
  SAYSO_TRY(console.report(json::Object{{"passed", passed}, {"failures", failures}}, lines));
  if (failures.empty()) return {};
  return fail(Code::invalid_policy, "the policy contradicts " + counted(failures.size(), "example"),
              "`sayso policy explain` shows how a verdict is reached");
}

Result<> apply_policy(const Console& console, const Client& client, const std::string& file) {
  const PolicySource source = SAYSO_TRY(PolicySource::read(file));
  // Loaded here first, because the gate's error could not name the file, and the gate cannot read what it includes.
  const Policy policy = SAYSO_TRY(source.loaded());
  warn_of_slips(console, source, policy);
  // An installer adds its preset to the policy in force, which the file may not know of.
  const std::string before = plain(client.get("/v1/policy").value_or(nullptr)["text"]);
  const json::Value reply = SAYSO_TRY(
      client.send({.method = "PUT", .target = "/v1/policy", .body = policy.text, .content_type = "application/yaml"}));
  for (const std::string& dropped : policy::included_only_in(before, policy.text))
    console.remark(Line(fmt::format("The policy no longer includes {}.", dropped), Style::warning).prose());
  Lines lines{Line(file + " is in force.").prose()};
  add_field(lines, "Digest", {plain(reply["digest"])});
  return console.report(reply, lines);
}

Result<> show_policy(const Console& console, const Client& client) {
  const json::Value reply = SAYSO_TRY(client.get("/v1/policy"));
  std::string text = plain(reply["text"]);
  // A copy in a file must have the same digest.
  if (!console.wants_json() && !Console::output_is_terminal()) return Console::print_verbatim(text);
  if (text.ends_with('\n')) text.pop_back();
  const auto lines = split_lines(text);
  return console.report(reply, Lines(lines.begin(), lines.end()));
}

Result<> print_policy_schema() { return Console::print_verbatim(embedded::policy_schema()); }

Result<> explain_policy(const Console& console, const GateChoice& gate, const Question& question) {
  const Action action = SAYSO_TRY(action_to_explain(gate, question));
  const PolicySource source = SAYSO_TRY(policy_to_explain(gate, question.policy_file));
  const Policy policy = SAYSO_TRY(source.located(source.compile()));
  const Instant at = question.at ? SAYSO_TRY(parse_instant(*question.at)) : wall_clock();
  std::vector<policy::Finding> trace;
  const policy::Verdict verdict = policy::judge(policy, action, policy::Facts::nothing_spent(at), &trace);

  Lines needs;
  for (const std::string& name : verdict.approvals) needs.push_back(approval_line(policy, name));
  Lines steps;
  json::Array findings;
  for (const policy::Finding& finding : trace) {
    steps.push_back(finding_line(finding, source));
    findings.emplace_back(finding_json(finding));
  }

  Lines lines;
  add_field(lines, "Effect", {term_line(policy::effects.of(verdict.effect))});
  add_field(lines, "Reason", {Line(verdict.reason).prose()});
  add_field(lines, "Risk", {term_line(policy::risks.of(verdict.risk))});
  add_field(lines, "Needs", needs);
  add_field(lines, "Steps", steps);
  if (const auto warning = policy::shadow_warning(policy))
    add_field(lines, "Shadow", {Line(*warning + " The above is as if it were enforced.", Style::warning).prose()});
  if (!policy.budgets.empty()) add_field(lines, "Budgets", {dim("taken as unspent")});
  return console.report(json::Object{{"effect", policy::effects.of(verdict.effect)},
                                     {"risk", policy::risks.of(verdict.risk)},
                                     {"rule", verdict.rule},
                                     {"reason", verdict.reason},
                                     {"approvals", verdict.approvals},
                                     {"findings", std::move(findings)}},
                        lines);
}

}  // namespace sayso::cli
