#include "advice/sample.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "advice/literals.hpp"
#include "base/text.hpp"
#include "policy/inspection.hpp"

namespace sayso::advice {
namespace {

using policy::Argument;
using policy::Risk;

// A rule is for a person to read, and these also bound the memory that samples take.
constexpr std::size_t max_literal_bytes = 300;
constexpr std::size_t max_clause_bytes = 1000;
constexpr std::size_t max_members = 16;

std::optional<std::string> short_literal(const json::Value& value) {
  std::string literal = cel_literal(value);
  return literal.size() <= max_literal_bytes ? std::optional(std::move(literal)) : std::nullopt;
}

// A range of account numbers would take in strangers' accounts.
bool names_something(std::string_view argument) {
  static constexpr auto endings =
      std::to_array<std::string_view>({"id", "number", "account", "port", "phone", "code", "user", "recipient", "to"});
  const std::string name = case_folded(argument);
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

SampledArgument sampled(const json::Member& argument, const json::Value& shown) {
  if (argument.value != shown) return {.name = argument.key};
  const json::Number* number = shown.if_number();
  const bool is_quantity = number != nullptr && number->fits_double() && !names_something(argument.key);
  const std::string* text = shown.if_string();
  return {.name = argument.key,
          .literal = short_literal(shown),
          .quantity = is_quantity ? std::optional(*number) : std::nullopt,
          // Addresses in one string are no prose, however they are spaced.
          .is_prose = text != nullptr && text->contains(' ') && !text->contains('@') && !text->contains("://")};
}

// Such as `risk == "mutate"`: it holds whatever the arguments are.
bool allows_every_call_at(Risk risk, const policy::Rule& rule) {
  if (rule.effect != policy::Effect::allow || rule.shadow || !rule.when) return false;
  std::array<cel::Value, policy::variables.size()> values;
  std::ranges::transform(policy::variables, values.begin(), [&](std::string_view name) {
    return name == "risk" ? cel::Value::string_view(policy::risks.of(risk)) : cel::Value::unknown();
  });
  const auto value = rule.when->evaluate(values);
  return value && value->as_bool() == true;
}

// The risks that this agent's calls of the tool may have without anybody being asked.
std::vector<std::string> routine_risks(const policy::Policy& policy, const Action& action) {
  const bool is_tiered = policy.modes_of(policy.agent(action.agent())) == std::vector{policy::Mode::risk_tiered};
  const auto passes = [&](Risk risk) {
    return (is_tiered && policy.tiers.at(std::to_underlying(risk)) == policy::Effect::allow) ||
           std::ranges::any_of(policy.rule_index.matching(action.tool()),
                               [&](std::size_t rule) { return allows_every_call_at(risk, policy.rules[rule]); });
  };
  std::vector<std::string> routine;
  if (!passes(policy.tool(action.tool()).risk)) return routine;
  for (const Risk risk : {Risk::read, Risk::mutate}) {
    if (passes(risk)) routine.emplace_back(policy::risks.of(risk));
  }
  return routine;
}

std::string list_of(const std::set<std::string>& literals) { return fmt::format("[{}]", fmt::join(literals, ", ")); }

// Holds the programs that gave cause to ask to the very words that were approved, and whatever could move them to
// another folder or environment too. Nothing where a cause cannot be traced to a command.
std::optional<std::string> clause_on_commands(const json::Array& concerns, const json::Array& commands) {
  std::set<std::string> programs{"cd", "pushd"};
  for (const json::Value& concern : concerns) {
    const std::string& by = concern["by"].as_string();
    const std::string program = by.substr(0, by.find(' '));
    const auto runs_it = [&](const json::Value& command) { return command["program"] == program; };
    // What is sent may come down a pipe from any other command.
    if (concern["kind"] == "send" || std::ranges::none_of(commands, runs_it)) return std::nullopt;
    programs.insert(program);
  }
  std::set<std::string> approved;
  for (const json::Value& command : commands) {
    if (command["wrapper"] == true || programs.contains(command["program"].as_string()))
      approved.insert(cel_literal(command["argv"]));
  }
  return fmt::format("commands.all(c, c.resolved && (c.argv in {} || !c.wrapper && !(c.program in {})))",
                     list_of(approved), cel_literal(std::vector(programs.begin(), programs.end())));
}

// Adds what inspection may find. Returns false where the call should never pass unasked.
bool add_inspection(Sample::Shape& shape, const policy::Policy& policy, const Action& action) {
  const policy::Inspection inspection = policy::inspect_call(policy, policy.tool(action.tool()), action);
  const json::Array& commands = inspection.commands.as_array();
  // The same words may do something else tomorrow.
  if (std::ranges::any_of(commands, [](const json::Value& command) { return command["resolved"] != true; }))
    return false;

  const std::vector<std::string> routine = routine_risks(policy, action);
  json::Array concerns;
  std::set<std::string> approved;
  for (const json::Value& finding : inspection.findings.as_array()) {
    if (finding["place"] == "credentials" || finding["place"] == "sayso" || finding["kind"] == "privilege")
      return false;
    if (std::ranges::count(routine, finding["risk"].as_string()) > 0) continue;
    concerns.push_back(finding);
    approved.insert(cel_literal(json::Array{finding["kind"], finding["place"], finding["target"], finding["by"]}));
  }
  shape.risk = inspection.risk;
  shape.clauses.push_back(fmt::format("findings.all(f, {}[f.kind, f.place, f.target, f.by] in {})",
                                      routine.empty() ? "" : fmt::format("f.risk in {} || ", cel_literal(routine)),
                                      list_of(approved)));

  // Findings do not say enough of a destructive call, so there the arguments themselves must repeat.
  if (concerns.empty() || inspection.risk == Risk::destructive) return true;
  if (commands.empty()) {
    shape.has_fixed_targets = true;
  } else if (auto clause = clause_on_commands(concerns, commands)) {
    shape.clauses.push_back(*std::move(clause));
    shape.has_fixed_targets = true;
  }
  return true;
}

bool is_inspected(const policy::Tool& tool, const std::string& argument) {
  return std::ranges::any_of(tool.inspect, [&](const policy::Inspected& inspected) {
    return inspected.name == argument && inspected.kind != Argument::cwd;
  });
}

std::map<std::string, std::string> context_of(const Action& action) {
  std::map<std::string, std::string> context;
  for (const auto& [key, value] : action.context().as_object()) {
    const bool is_of_the_machine = key == "home" || key == "tmp" || key == "host";
    if (value.if_string() == nullptr || is_of_the_machine || key.size() > max_literal_bytes) continue;
    if (auto literal = short_literal(value); literal && context.size() < max_members)
      context.emplace(key, *std::move(literal));
  }
  return context;
}

}  // namespace

std::optional<Sample> Sample::of(const PastCall& call, const policy::Policy& policy) {
  const Action& action = call.action;
  const policy::Tool& tool = policy.tool(action.tool());
  const json::Object& args = action.args().as_object();
  // In a rule, such a name would be a glob.
  if (action.is_plan() || action.tool().find_first_of("*?[{") != std::string::npos || args.size() > max_members)
    return std::nullopt;

  Sample sample{.shape = {.tool = action.tool(), .risk = tool.risk}, .context = context_of(action)};
  std::vector<std::string>& clauses = sample.shape.clauses;
  clauses.push_back("agent == " + string_literal(action.agent()));
  clauses.push_back("on_behalf_of == " + (action.on_behalf_of() ? string_literal(*action.on_behalf_of()) : "null"));
  json::Array names;
  for (const json::Member& argument : args) names.emplace_back(argument.key);
  clauses.push_back(fmt::format("size(args) == {}", args.size()));
  if (!args.empty()) clauses.back() += fmt::format(" && args.all(k, k in {})", cel_literal(names));

  const policy::Secrets secrets =
      policy::merged(policy::find_secrets(policy, action.tool(), action.args()), call.secrets);
  // Findings and commands repeat the arguments, secret or not.
  if (!tool.inspect.empty() && (!secrets.empty() || !add_inspection(sample.shape, policy, action))) return std::nullopt;
  if (std::ranges::any_of(clauses, [](const std::string& clause) { return clause.size() > max_clause_bytes; }))
    return std::nullopt;

  const json::Value shown = policy::masked(action.args(), secrets);
  for (const json::Member& argument : args) {
    if (sample.shape.has_fixed_targets && is_inspected(tool, argument.key)) continue;
    sample.arguments.push_back(sampled(argument, shown[argument.key]));
    // A command or a query that no clause describes is never left open.
    if (is_inspected(tool, argument.key)) sample.shape.risk = Risk::destructive;
  }
  return sample;
}

}  // namespace sayso::advice
