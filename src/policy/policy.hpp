#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "action/action.hpp"
#include "base/crypto.hpp"
#include "cel/program.hpp"
#include "policy/glob.hpp"
#include "policy/terms.hpp"
#include "programs/knowledge.hpp"
#include "schema/schema.hpp"
#include "yaml/load_error.hpp"

namespace sayso::policy {

enum class Mode { auto_approve, deny_by_default, risk_tiered, per_flag, plan };
inline constexpr auto modes = names<Mode>("auto_approve", "deny_by_default", "risk_tiered", "per_flag", "plan");

// What `when` and `sum` can see, in the order in which they are bound.
inline constexpr std::array<std::string_view, 12> variables{"tool",     "args",     "agent",   "on_behalf_of",
                                                            "session",  "context",  "risk",    "now",
                                                            "findings", "commands", "history", "screening"};

using yaml::Position;

// What an argument is. `cwd` comes first, since other paths start from it.
enum class Argument { cwd, shell, sql, patch, read, list, search, glob, write, remove, content, fetch, send };
inline constexpr auto argument_kinds = names<Argument>("cwd", "shell", "sql", "patch", "read", "list", "search", "glob",
                                                       "write", "delete", "content", "fetch", "send");

struct Inspected {
  std::string name;  // A dotted path into the arguments.
  Argument kind;
};

// In policy/provenance.hpp.
struct Flow;
struct Provenance;
// In policy/screening.hpp.
struct Screening;

struct Tool {
  std::string pattern;  // Empty for a tool that the policy does not list.
  Position position;
  Risk risk = Risk::destructive;
  std::optional<std::vector<std::string>> needs;  // Absent means its own name.
  std::optional<std::string> summary;
  std::optional<schema::Schema> schema;
  json::Value schema_document;  // As it was written, for making forms.
  std::optional<std::string> audience;
  std::optional<bool> reversible;
  std::optional<std::string> undo;  // How, in words.
  std::vector<std::string> secret;  // Dotted paths into the arguments.
  std::vector<Inspected> inspect;   // In order of kind. With any, `risk` is only the least that a call can have.
  std::shared_ptr<const Flow> flow;
};

struct Agent {
  std::string pattern;
  std::vector<Mode> modes;                               // Empty means the policy's.
  std::optional<std::vector<std::string>> capabilities;  // Globs. Absent means no ceiling.
  std::vector<std::string> flags;                        // Globs.
};

struct Rule {
  std::string name;
  Position position;
  std::vector<std::string> tools;
  std::optional<cel::Program> when;
  Effect effect = Effect::deny;
  bool shadow = false;  // These three are all that is read of a rule that does not match, so they lie together.
  std::string when_text;
  std::string approval{default_approval};
  std::optional<std::string> reason;
};

enum class Per { agent, session, on_behalf_of };
inline constexpr auto budget_holders = names<Per>("agent", "session", "on_behalf_of");

struct Budget {
  std::string name;
  Position position;
  std::vector<std::string> tools;
  std::optional<cel::Program> sum;  // Absent means one for each call.
  Per per = Per::agent;
  Duration window = std::chrono::hours(24);
  Decimal limit;
  Effect over = Effect::deny;
  std::string approval{default_approval};
};

// A call and the effect that the policy's author expects for it.
struct Example {
  Position position;
  std::optional<std::string> name;
  Action action;
  std::optional<Instant> now;
  Effect expect = Effect::deny;
  std::optional<std::string> rule;
  bool flagged = false;  // Its session, by screening.
};

// A loaded policy. Only `load` makes one, and it is used through a const reference.
struct Policy {
  std::string text;  // Without a byte order mark, with LF line ends, and followed by a copy of all that it includes.
  Digest digest;     // Of `text`.

  std::vector<Mode> modes{Mode::risk_tiered};
  std::array<Effect, risks.all.size()> tiers{Effect::allow, Effect::confirm, Effect::confirm, Effect::confirm};
  Duration outcome_within = std::chrono::minutes(15);
  Duration rejection_holds = std::chrono::hours(24);

  // Tools and agents are in order of precedence. Rules and budgets are sorted by name, so that their order in the
  // file can never show in a verdict.
  std::vector<Tool> tools;
  std::vector<Agent> agents;
  std::vector<Rule> rules;
  std::vector<Budget> budgets;
  GlobIndex tool_index, agent_index, rule_index, budget_index;

  std::map<std::string, Approval, std::less<>> approvals;
  std::vector<Example> examples;
  programs::Knowledge shell;
  bool has_secrets = false;
  bool shadow = false;  // See policy/shadow.hpp.
  bool has_shadow_rules = false;
  std::shared_ptr<const Provenance> provenance;  // Null where it is off.
  std::shared_ptr<const Screening> screening;    // Likewise.

  // The entry of that name, else the longest matching glob, else the defaults.
  [[nodiscard]] const Tool& tool(const std::string& name) const;
  [[nodiscard]] const Agent& agent(const std::string& name) const;
  [[nodiscard]] const std::vector<Mode>& modes_of(const Agent& one) const {
    return one.modes.empty() ? modes : one.modes;
  }

  // The approval, followed by each that it escalates to. Empty where the name is not defined.
  [[nodiscard]] std::vector<Approval> escalation_chain(std::string_view name) const;
};

}  // namespace sayso::policy
