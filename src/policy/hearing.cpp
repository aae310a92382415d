#include "policy/hearing.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "json/canonical.hpp"
#include "policy/grounds.hpp"
#include "policy/inspection.hpp"
#include "policy/opinion.hpp"
#include "policy/provenance.hpp"
#include "policy/reach.hpp"
#include "policy/screening.hpp"
#include "policy/secrets.hpp"
#include "provenance/check.hpp"

namespace sayso::policy {
namespace {

std::string_view verb_for(Effect effect) {
  static constexpr auto verbs = names<Effect>("allows", "asks a person about", "denies");
  return verbs.of(effect);
}

// What conditions see as `history`.
std::optional<json::Value> history_in(const Policy& policy, const Facts& facts) {
  if (!policy.provenance) return std::nullopt;
  return facts.session != nullptr ? facts.session->history().for_conditions() : provenance::History().for_conditions();
}

// What conditions see as `screening`.
std::optional<json::Value> screening_in(const Policy& policy, const Action& action, const Facts& facts) {
  if (!policy.screening) return std::nullopt;
  if (facts.without_screening) return findings_in_args(*policy.screening, nullptr, nullptr, false);
  return findings_in_args(*policy.screening, action.args(), facts.masked_values, facts.flagged.has_value());
}

// A child goes by its root's name, so that it escapes no rule or budget of that session.
const std::string& session_of(const Action& action, const Facts& facts) {
  return facts.lineage.ancestors.empty() ? action.session() : facts.lineage.ancestors.back();
}

class Hearing {
 public:
  Hearing(const Policy& policy, const Action& action, const Facts& facts, std::vector<Finding>* trace)
      : policy_(policy),
        action_(action),
        facts_(facts),
        trace_(trace),
        tool_(policy.tool(action.tool())),
        agent_(policy.agent(action.agent())),
        inspection_(tool_.inspect.empty() ? std::nullopt : std::optional(inspect_call(policy, tool_, action))),
        risk_(std::max(inspected().risk, tool_.risk)),
        history_(history_in(policy, facts)),
        screening_(screening_in(policy, action, facts)),
        values_{cel::Value::string_view(action.tool()),
                cel::Value::from_json(action.args()),
                cel::Value::string_view(action.agent()),
                action.on_behalf_of() ? cel::Value::string_view(*action.on_behalf_of()) : cel::Value::null(),
                cel::Value::string_view(session_of(action, facts)),
                cel::Value::from_json(action.context()),
                cel::Value::string_view(risks.of(risk_)),
                cel::Value::timestamp(facts.now),
                cel::Value::from_json(inspected().findings),
                cel::Value::from_json(inspected().commands),
                history_ ? cel::Value::from_json(*history_) : cel::Value::unknown(),
                screening_ ? cel::Value::from_json(*screening_) : cel::Value::unknown()},
        verdict_{.effect = Effect::allow, .risk = risk_} {}

  Verdict of_call() && {
    const std::vector<std::size_t> candidates = policy_.rule_index.matching(action_.tool());
    for (const std::size_t candidate : candidates) {
      if (const auto& when = policy_.rules[candidate].when) when->prefetch();
    }
    note_findings();
    check_schema();
    check_ceiling();
    if (!denied()) {
      const std::vector<Opinion> doubts = apply_rules(candidates);
      if (verdict_.reason.empty()) apply_modes();
      for (const Opinion& doubt : doubts) tighten(verdict_, doubt);
    }
    for (const std::size_t budget : policy_.budget_index.matching(action_.tool())) {
      if (!denied()) apply_budget(policy_.budgets[budget]);
    }
    if (policy_.provenance && !denied()) apply_provenance(*policy_.provenance);
    if (policy_.screening && !denied()) apply_flag(*policy_.screening);
    if (policy_.provenance) add_labels();  // In shadow mode, a denied call runs too.
    return concluded();
  }

  Verdict of_open_step() && {
    check_ceiling();
    if (auto why = why_out_of_reach(policy_, {action_.agent(), action_.tool(), action_.context().as_object()}))
      hear("reach", {.effect = Effect::deny, .reason = *std::move(why)});
    if (denied()) return concluded();

    std::vector<const Rule*> undecided;
    for (const std::size_t candidate : policy_.rule_index.matching(action_.tool())) {
      const Rule& rule = policy_.rules[candidate];
      if (rule.effect != Effect::confirm || (rule.shadow && facts_.without_shadow_rules)) continue;
      const auto matches = holds(rule);
      if (!matches) undecided.push_back(&rule);
      if (matches.value_or(false)) warn_of(rule);
    }
    if (verdict_.reason.empty()) hear("when", {.effect = Effect::confirm, .reason = "Some arguments are left open."});
    for (const Rule* rule : undecided) {
      if (std::ranges::count(verdict_.approvals, rule->approval) > 0) warn_of(*rule);
    }
    return concluded();
  }

  Verdict by_named_rules() && {
    std::vector<std::size_t> named = policy_.rule_index.matching(action_.tool());
    std::erase_if(named,
                  [&](std::size_t rule) { return std::ranges::count(policy_.rules[rule].tools, action_.tool()) == 0; });
    for (const Opinion& doubt : apply_rules(named)) tighten(verdict_, doubt);
    return std::move(verdict_);
  }

 private:
  [[nodiscard]] bool denied() const { return verdict_.effect == Effect::deny; }

  Verdict concluded() {
    if (verdict_.effect == Effect::confirm) {
      add_deed_grounds(verdict_.grounds, risk_, inspected().findings, tool_, action_);
    } else {
      verdict_.grounds.clear();
    }
    if (inspection_) {
      verdict_.findings = std::move(inspection_->shown);
      verdict_.wanted = std::move(inspection_->wanted);
    }
    return std::move(verdict_);
  }

  void warn_of(const Rule& rule) {
    add_rule_ground(verdict_.grounds, rule.name);
    note("rule", rule, "may match", rule.effect);
    tighten(verdict_, {rule.effect, rule.name,
                       fmt::format("The rule \"{}\" may apply{}", rule.name, rule.reason ? ": " + *rule.reason : "."),
                       rule.approval});
  }

  [[nodiscard]] const Inspection& inspected() const {
    static const Inspection nothing;
    return inspection_ ? *inspection_ : nothing;
  }

  void note_findings() {
    if (trace_ == nullptr) return;
    for (const inspect::Finding& finding : inspected().shown) {
      trace_->push_back(
          {fmt::format("inspection ({})", risks.of(risk_of(finding))), inspect::in_words(finding), {}, {}, {}});
    }
    if (!screening_) return;
    for (const json::Value& found : (*screening_)["found"].as_array()) {
      trace_->push_back(
          {.subject = "screening",
           .outcome = fmt::format("finds {} in {}", found["type"].as_string(), in_quotes(found["field"].as_string()))});
    }
  }

  [[nodiscard]] bool has_secrets() const { return !tool_.secret.empty() || facts_.holds_masked_value; }

  // A reason goes into notifications, so it must repeat nothing that a secret argument could have put there.
  [[nodiscard]] std::string discreet(std::string text) const {
    return has_secrets() ? std::string(mask) : std::move(text);
  }

  void hear(std::string_view subject, Opinion opinion) {
    if (trace_ != nullptr) trace_->push_back({std::string(subject), opinion.reason, opinion.effect, {}, {}});
    tighten(verdict_, std::move(opinion));
  }

  template <class Entry>
  void note(std::string_view kind, const Entry& entry, std::string_view outcome, std::optional<Effect> effect) {
    if (trace_ == nullptr) return;
    trace_->push_back(
        {fmt::format("{} {}", kind, in_quotes(entry.name)), std::string(outcome), effect, entry.position, entry.name});
  }

  [[nodiscard]] std::span<const std::string> needs() const {
    return tool_.needs ? std::span(*tool_.needs) : std::span(&action_.tool(), 1);
  }

  // The first of the tool's needs that none of the globs covers.
  [[nodiscard]] const std::string* need_outside(const std::vector<std::string>& globs) const {
    for (const std::string& need : needs()) {
      if (!any_glob_matches(globs, need)) return &need;
    }
    return nullptr;
  }

  void check_schema() {
    const auto violation = tool_.schema ? tool_.schema->check(action_.args()) : std::nullopt;
    if (!violation) return;
    hear("schema", {.effect = Effect::deny,
                    .reason = fmt::format("The arguments do not fit the tool's schema: args{} {}.",
                                          visible(shortened(violation->pointer, 200)), violation->cause)});
  }

  void check_ceiling() {
    for (const std::vector<std::string>& ceiling : facts_.lineage.ceilings) {
      if (const std::string* need = need_outside(ceiling)) {
        return hear("capabilities",
                    {.effect = Effect::deny,
                     .reason = fmt::format("The tool needs the capability {}, which this child session lacks.",
                                           in_quotes(*need))});
      }
    }
    const std::string* need = agent_.capabilities ? need_outside(*agent_.capabilities) : nullptr;
    if (need == nullptr) return;
    hear("capabilities", {.effect = Effect::deny,
                          .reason = fmt::format("The tool needs the capability {}, which the agent {} lacks.",
                                                in_quotes(*need), in_quotes(action_.agent()))});
  }

  [[nodiscard]] std::expected<bool, std::string> holds(const Rule& rule) const {
    if (!rule.when) return true;
    const auto value = rule.when->evaluate(values_);
    if (!value) return std::unexpected(discreet(value.error().cause));
    if (const auto truth = value->as_bool()) return *truth;
    return std::unexpected(fmt::format("it gave a {}, not a boolean", value->type_name()));
  }

  // Applies the rules that match. Returns the say of those that failed, which may only tighten what is reached
  // without them.
  std::vector<Opinion> apply_rules(const std::vector<std::size_t>& candidates) {
    std::vector<Opinion> doubts;
    for (const std::size_t candidate : candidates) {
      const Rule& rule = policy_.rules[candidate];
      if (rule.shadow && facts_.without_shadow_rules) continue;
      const auto matches = holds(rule);
      if (rule.effect == Effect::confirm && matches.value_or(true)) add_rule_ground(verdict_.grounds, rule.name);
      if (matches && !*matches) {
        note("rule", rule, "does not match", std::nullopt);
      } else if (matches) {
        note("rule", rule, "matches", rule.effect);
        if (!would_count(verdict_, rule.effect)) continue;
        tighten(verdict_, {rule.effect, rule.name,
                           rule.reason ? *rule.reason
                                       : fmt::format(FMT_COMPILE("The rule \"{}\" {} this call."), rule.name,
                                                     verb_for(rule.effect)),
                           rule.approval});
      } else if (rule.effect == Effect::allow) {
        note("rule", rule, "is ignored, because its condition failed: " + matches.error(), std::nullopt);
      } else {
        note("rule", rule, "applies, because its condition failed: " + matches.error(), rule.effect);
        doubts.push_back({rule.effect, rule.name,
                          fmt::format("The rule \"{}\" {} this call, because its condition could not be evaluated: {}.",
                                      rule.name, verb_for(rule.effect), matches.error()),
                          rule.approval});
      }
    }
    return doubts;
  }

  [[nodiscard]] Opinion opinion_of(Mode mode) const {
    switch (mode) {
      case Mode::auto_approve:
        return {.effect = Effect::allow, .reason = "No rule matches, and the mode is auto_approve."};
      case Mode::risk_tiered: {
        const Effect effect = policy_.tiers.at(static_cast<std::size_t>(risk_));
        const auto& findings = inspected().shown;
        if (const auto cause = std::ranges::find(findings, risk_, risk_of); cause != findings.end()) {
          return {.effect = effect,
                  .reason = fmt::format(
                      "The policy {} {} calls, and this one {}.", verb_for(effect), risks.of(risk_),
                      inspect::in_words(facts_.holds_masked_value ? without_targets({*cause}).front() : *cause))};
        }
        return {.effect = effect,
                .reason = fmt::format("The policy {} {} tools{}.", verb_for(effect), risks.of(risk_),
                                      tool_.pattern.empty() ? ", and a tool that it does not list counts as one" : "")};
      }
      case Mode::per_flag:
        if (const std::string* need = need_outside(agent_.flags)) {
          return {.effect = Effect::confirm, .reason = fmt::format("The agent has no flag for {}.", in_quotes(*need))};
        }
        return {.effect = Effect::allow, .reason = "The agent's flags cover what the tool needs."};
      case Mode::plan:
        if (facts_.planned)
          return {.effect = Effect::confirm, .reason = "The mode is plan, so people approve each step."};
        return {.effect = Effect::deny,
                .reason =
                    "The mode is plan, and this call is not the next step of an approved plan. "
                    "Propose a plan with the tool sayso.plan first."};
      case Mode::deny_by_default:
        break;
    }
    return {.effect = Effect::deny, .reason = "No rule matches, and the mode is deny_by_default."};
  }

  void apply_modes() {
    for (const Mode mode : policy_.modes_of(agent_)) {
      Opinion opinion = opinion_of(mode);
      if (opinion.effect == Effect::confirm) add_grounds_of(mode);
      hear(trace_ != nullptr ? fmt::format("mode {}", modes.of(mode)) : "", std::move(opinion));
    }
  }

  void add_grounds_of(Mode mode) {
    if (mode != Mode::per_flag) return add_tier_ground(verdict_.grounds);
    for (const std::string& need : needs()) {
      if (!any_glob_matches(agent_.flags, need)) add_flag_ground(verdict_.grounds, need);
    }
  }

  [[nodiscard]] std::expected<Decimal, std::string> amount_for(const Budget& budget) const {
    if (!budget.sum) return Decimal(1);
    const auto value = budget.sum->evaluate(values_);
    if (!value) return std::unexpected(discreet(value.error().cause));
    auto amount = value->as_decimal();
    if (!amount) return std::unexpected(fmt::format("it is a {}, not a finite number", value->type_name()));
    if (amount->is_negative()) return std::unexpected("it is negative");
    // This keeps every running total within what Decimal::parse reads back.
    constexpr int max_places = 400;
    if (amount->exponent() < -max_places || amount->exponent() + std::ssize(amount->digits()) > max_places) {
      return std::unexpected("it has too many digits");
    }
    return *std::move(amount);
  }

  // Agents name their own sessions, so two agents that pick the same name do not share a budget.
  [[nodiscard]] std::string account_of(const Budget& budget) const {
    json::Array account{budget.name, budget_holders.of(budget.per)};
    account.push_back(action_.document()[budget.per == Per::on_behalf_of ? "on_behalf_of" : "agent"]);
    if (budget.per == Per::session) account.emplace_back(session_of(action_, facts_));
    return json::canonical(account);
  }

  void apply_budget(const Budget& budget) {
    const auto amount = amount_for(budget);
    if (!amount) {
      note("budget", budget, "has no usable amount: " + amount.error(), Effect::deny);
      tighten(verdict_, {Effect::deny, budget.name,
                         fmt::format("The budget \"{}\" has no usable amount: {}.", budget.name, amount.error())});
      return;
    }
    const Charge& charge = verdict_.charges.emplace_back(account_of(budget), *amount);
    const Decimal spent = facts_.spent(charge.account, facts_.now - budget.window);
    if (spent + *amount <= budget.limit) {
      note("budget", budget, "has room", std::nullopt);
      return;
    }
    note("budget", budget, "would be exceeded", budget.over);
    add_once(verdict_.cautions, "budget:" + budget.name);
    tighten(verdict_, {budget.over, budget.name,
                       fmt::format("This call's {} would exceed the budget \"{}\": {} of {} is spent in the last {}.",
                                   discreet(amount->text()), budget.name, discreet(spent.text()), budget.limit.text(),
                                   format_duration(budget.window)),
                       budget.approval});
  }

  void apply_provenance(const Provenance& chosen) {
    if (facts_.session == nullptr || chosen.effect == Effect::allow) return;
    const provenance::Call call{.tool = action_.tool(),
                                .args = action_.args(),
                                .has_effect = risk_ != Risk::read,
                                .has_secrets = has_secrets()};
    auto doubt = provenance::doubt_about(call, flow_of(tool_).declared, chosen.settings, *facts_.session);
    if (!doubt) return;
    for (const std::string& caution : doubt->cautions) add_once(verdict_.cautions, caution);
    hear("provenance", {chosen.effect, "provenance", std::move(doubt->reason), chosen.approval});
  }

  void apply_flag(const Screening& chosen) {
    if (!facts_.flagged || facts_.without_screening || risk_ == Risk::read || chosen.when_flagged == Effect::allow)
      return;
    add_once(verdict_.cautions, "flagged");
    hear("screening", {chosen.when_flagged, "screening", fmt::format("This session has read {}.", *facts_.flagged),
                       chosen.approval});
  }

  // A label whose condition fails is given, since later rules tighten on it.
  void add_labels() {
    for (const Label& label : flow_of(tool_).labels) {
      const auto value = label.when ? label.when->evaluate(values_) : cel::Value::null();
      if (!value || value->as_bool() != false) verdict_.labels.push_back(label.name);
    }
  }

  const Policy& policy_;
  const Action& action_;
  const Facts& facts_;
  std::vector<Finding>* trace_;
  const Tool& tool_;
  const Agent& agent_;
  std::optional<Inspection> inspection_;
  Risk risk_;
  std::optional<json::Value> history_;
  std::optional<json::Value> screening_;
  std::array<cel::Value, variables.size()> values_;
  Verdict verdict_;  // Starts as an allow with no reason, which stands for "nothing has spoken yet".
};

}  // namespace

Verdict hear_call(const Policy& policy, const Action& call, const Facts& facts, std::vector<Finding>* trace) {
  return Hearing(policy, call, facts, trace).of_call();
}

Verdict hear_open_step(const Policy& policy, const Action& step, const Facts& facts, std::vector<Finding>* trace) {
  return Hearing(policy, step, facts, trace).of_open_step();
}

Verdict hear_named_rules(const Policy& policy, const Action& action, const Facts& facts, std::vector<Finding>* trace) {
  return Hearing(policy, action, facts, trace).by_named_rules();
}

}  // namespace sayso::policy
