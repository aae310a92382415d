#include "policy/grounds.hpp"

#include <algorithm>
#include <utility>

#include "json/canonical.hpp"
#include "policy/inspection.hpp"
#include "policy/opinion.hpp"

namespace sayso::policy {
namespace {

constexpr std::string_view rule_label = "rule:";
constexpr std::string_view flag_label = "flag:";
constexpr std::string_view tier_label = "tier";

void add_ground(Grounds& grounds, std::string_view label, std::string_view detail = "") {
  add_once(grounds, std::string(label).append(detail));
}

void add_finding_ground(Grounds& grounds, const json::Value& finding) {
  add_ground(grounds, "finding:", Digest::of(json::canonical(finding)).text());
}

}  // namespace

void add_rule_ground(Grounds& grounds, std::string_view rule) { add_ground(grounds, rule_label, rule); }
void add_flag_ground(Grounds& grounds, std::string_view capability) { add_ground(grounds, flag_label, capability); }
void add_tier_ground(Grounds& grounds) { add_ground(grounds, tier_label); }

void add_deed_grounds(Grounds& grounds, Risk risk, const json::Value& findings, const Tool& tool,
                      const Action& action) {
  // Whoever saw one risk saw the lower ones.
  for (std::size_t level = 0; level <= static_cast<std::size_t>(risk); ++level)
    add_ground(grounds, "risk:", risks.all.at(level));

  const json::Array& all = findings.as_array();
  const auto is_opaque = [](const json::Value& finding) { return finding["kind"] == "opaque"; };
  // Where the findings on show do not tell all that a call does, only the same arguments do the same.
  if (all.size() > max_shown_findings || std::ranges::any_of(all, is_opaque))
    return add_finding_ground(grounds, json::Array{findings, action.args()});

  for (const json::Value& finding : all) {
    // Which file of the workspace a path argument names is for that argument's bound to limit.
    const bool is_near = finding["place"] == "workspace" || finding["place"] == "temp";
    add_finding_ground(grounds, is_near && inspects_only_places(tool)
                                    ? json::Value(json::Array{finding["kind"], finding["place"]})
                                    : finding);
  }
}

bool has_no_new_grounds(const Grounds& asked, const Grounds& seen) {
  return std::ranges::all_of(asked, [&](const std::string& ground) {
    return ground == tier_label || ground.starts_with(flag_label) || std::ranges::binary_search(seen, ground);
  });
}

std::vector<std::string> flags_asked_for(const Grounds& grounds) {
  std::vector<std::string> flags;
  for (const std::string& ground : grounds) {
    if (ground == tier_label || ground.starts_with(rule_label)) return {};
    if (ground.starts_with(flag_label)) flags.push_back(ground.substr(flag_label.size()));
  }
  return flags;
}

bool inspects_only_places(const Tool& tool) {
  return !tool.inspect.empty() && std::ranges::none_of(tool.inspect, [](const Inspected& argument) {
    return argument.kind == Argument::shell || argument.kind == Argument::sql || argument.kind == Argument::patch;
  });
}

}  // namespace sayso::policy
