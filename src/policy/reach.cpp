#include "policy/reach.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace sayso::policy {
namespace {

using Bindings = std::array<cel::Value, variables.size()>;

Bindings bindings_known_ahead(const Prospect& prospect, Risk risk) {
  Bindings values;
  std::ranges::transform(variables, values.begin(), [&](std::string_view name) {
    if (name == "tool") return cel::Value::string_view(prospect.tool);
    if (name == "agent") return cel::Value::string_view(prospect.agent);
    if (name == "context") return cel::Value::from_json(prospect.context);
    if (name == "risk") return cel::Value::string_view(risks.of(risk));
    return cel::Value::unknown();
  });
  return values;
}

// Nothing where it depends on the call.
std::optional<bool> matches_every_call(const Rule& rule, const Bindings& values) {
  if (!rule.when) return true;
  const auto value = rule.when->evaluate(values);
  return value ? value->as_bool() : std::nullopt;
}

std::optional<std::string> why_beyond_ceiling(const Tool& tool, const Agent& agent, const Prospect& prospect) {
  if (!agent.capabilities) return std::nullopt;
  for (const std::string& need : tool.needs.value_or(std::vector{prospect.tool})) {
    if (!any_glob_matches(*agent.capabilities, need))
      return fmt::format("The agent lacks the capability {}.", in_quotes(need));
  }
  return std::nullopt;
}

std::optional<std::string> why_denied_at(Risk risk, const Policy& policy, const Prospect& prospect) {
  const Bindings values = bindings_known_ahead(prospect, risk);
  bool a_rule_may_admit = false;
  for (const std::size_t index : policy.rule_index.matching(prospect.tool)) {
    const Rule& rule = policy.rules[index];
    if (rule.shadow) continue;
    const std::optional<bool> matches = matches_every_call(rule, values);
    if (rule.effect == Effect::deny && matches == true)
      return fmt::format("The rule {} denies every call.", in_quotes(rule.name));
    if (rule.effect != Effect::deny && matches != false) a_rule_may_admit = true;
  }
  if (a_rule_may_admit) return std::nullopt;

  const Agent& agent = policy.agent(prospect.agent);
  for (const Mode mode : policy.modes_of(agent)) {
    if (mode == Mode::deny_by_default) return "No rule can admit a call, and the mode is deny_by_default.";
    if (mode == Mode::risk_tiered && policy.tiers.at(static_cast<std::size_t>(risk)) == Effect::deny)
      return fmt::format("No rule can admit a call, and the policy denies {} tools.", risks.of(risk));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> why_out_of_reach(const Policy& policy, const Prospect& prospect) {
  if (policy.shadow) return std::nullopt;
  const Tool& tool = policy.tool(prospect.tool);
  if (auto why = why_beyond_ceiling(tool, policy.agent(prospect.agent), prospect)) return why;
  // A call of an inspected tool may have any risk from the tool's own upwards.
  for (Risk risk = Risk::destructive; !tool.inspect.empty() && risk > tool.risk;
       risk = static_cast<Risk>(std::to_underlying(risk) - 1)) {
    if (!why_denied_at(risk, policy, prospect)) return std::nullopt;
  }
  return why_denied_at(tool.risk, policy, prospect);
}

}  // namespace sayso::policy
