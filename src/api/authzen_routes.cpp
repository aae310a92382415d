// The OpenID AuthZEN Authorization API 1.0. Unlike our own routes, it has unknown members ignored.
#include <fmt/format.h>

#include "api/call.hpp"
#include "api/request_json.hpp"
#include "gate/requests.hpp"
#include "json/parse.hpp"
#include "policy/shadow.hpp"

namespace sayso::api {
namespace authzen {
namespace {

constexpr std::string_view evaluation_path = "/access/v1/evaluation";
constexpr std::string_view evaluations_path = "/access/v1/evaluations";
constexpr std::string_view default_session = "authzen";
constexpr std::size_t max_evaluations = 100;
// Defaults are repeated in every evaluation, so a small body can stand for much.
constexpr std::size_t max_evaluated_bytes = std::size_t{8} << 20U;

enum class Semantic { execute_all, deny_on_first_deny, permit_on_first_permit };
constexpr auto semantics = names<Semantic>("execute_all", "deny_on_first_deny", "permit_on_first_permit");

Result<> expect(const json::Value& value, std::string_view name, json::Kind kind) {
  if (value.kind() == kind) return {};
  return invalid(fmt::format("\"{}\" is {}", name, value.is_null() ? "missing" : json::describe(value.kind())),
                 fmt::format("send {}", json::describe(kind)));
}

Result<> expect_if_present(const json::Value& value, std::string_view name, json::Kind kind) {
  return value.is_null() ? Result<>() : expect(value, name, kind);
}

Result<> check_entity(const json::Value& entity, std::string_view name, std::initializer_list<std::string_view> keys) {
  SAYSO_TRY(expect(entity, name, json::Kind::object));
  for (const std::string_view key : keys)
    SAYSO_TRY(expect(entity[key], fmt::format("{}.{}", name, key), json::Kind::string));
  return expect_if_present(entity["properties"], fmt::format("{}.properties", name), json::Kind::object);
}

// The agent is the token's, as everywhere. Any other kind of subject is whom it acts for.
Result<json::Value> requester_in(const json::Value& subject, const approval::Principal& agent) {
  if (subject["type"] != "agent") return subject["id"];
  if (subject["id"] == agent.name) return subject["properties"]["on_behalf_of"];
  return fail(Code::forbidden, fmt::format("this token asks only as the agent {}", in_quotes(agent.name)),
              "name that agent as the subject, or use the other's token");
}

Result<Action> action_of(const json::Value& evaluation, const json::Value& defaults, const approval::Principal& agent) {
  SAYSO_TRY(expect(evaluation, "evaluations[]", json::Kind::object));
  const auto part = [&](std::string_view key) -> const json::Value& {
    return evaluation[key].is_null() ? defaults[key] : evaluation[key];
  };
  SAYSO_TRY(check_entity(part("subject"), "subject", {"type", "id"}));
  SAYSO_TRY(check_entity(part("action"), "action", {"name"}));
  SAYSO_TRY(check_entity(part("resource"), "resource", {"type", "id"}));
  SAYSO_TRY(expect_if_present(part("context"), "context", json::Kind::object));

  json::Object context = members_of(part("context"));
  context.merge({{"resource", part("resource")}, {"subject", part("subject")}});
  context.erase("session");
  const json::Value& session = part("context")["session"];
  json::Value requester = SAYSO_TRY(requester_in(part("subject"), agent));
  json::Object call{{"args", members_of(part("action")["properties"])},
                    {"context", std::move(context)},
                    {"on_behalf_of", std::move(requester)},
                    {"session", session.is_null() ? json::Value(default_session) : session},
                    {"tool", part("action")["name"]}};
  auto fields = SAYSO_TRY(
      json::Fields::of(std::move(call), "the evaluation", {"args", "context", "on_behalf_of", "session", "tool"}));
  return take_action(fields, agent);
}

json::Object decision_on(gate::Work& work, const Action& action, std::string_view public_url) {
  const policy::Verdict verdict = gate::check_unaided(work, action);
  json::Object context{{"effect", policy::effects.of(verdict.effect)},
                       {"reason", verdict.reason},
                       {"risk", policy::risks.of(verdict.risk)},
                       {"rule", verdict.rule}};
  if (verdict.shadow) context.set("shadow", policy::shadow_json(*verdict.shadow));
  // Only a claim spends a budget or labels a session, and whoever is told `true` makes none.
  const bool needs_claim = verdict.effect == policy::Effect::allow && !work.config->policy().shadow &&
                           (!verdict.charges.empty() || !verdict.labels.empty());
  if (needs_claim) context.set("reason", "The policy allows this call but keeps count of it, so it must be claimed.");
  if (needs_claim || verdict.effect == policy::Effect::confirm) {
    json::Object body = action.document().as_object();
    body.erase("agent");
    context.set("ask",
                json::Object{
                    {"body", std::move(body)}, {"method", "POST"}, {"url", fmt::format("{}/v1/requests", public_url)}});
  }
  return {{"context", std::move(context)}, {"decision", verdict.effect == policy::Effect::allow && !needs_claim}};
}

json::Object decision_on(const Error& error) {
  const json::Object fault{{"message", error.message()}, {"status", problem(error).status}};
  return {{"context", json::Object{{"error", fault}}}, {"decision", false}};
}

Result<json::Value> take_message(Call& call) {
  if (!case_folded(visible(call.exchange->header("Content-Type"))).starts_with("application/json"))
    return invalid("the body is not marked as JSON", "send Content-Type: application/json");
  json::Value message = SAYSO_TRY(json::parse(call.take_body()));
  SAYSO_TRY(expect(message, "the body", json::Kind::object));
  return message;
}

Result<> evaluate_one(Call& call, const json::Value& message) {
  Action action = SAYSO_TRY(action_of(message, {}, call.principal()));
  return call.answer(gate::Access::read,
                     [action = std::move(action), &url = call.services.public_url](
                         gate::Work& work) -> Result<json::Object> { return decision_on(work, action, url); });
}

Result<Semantic> semantic_of(const json::Value& options) {
  SAYSO_TRY(expect_if_present(options, "options", json::Kind::object));
  const json::Value& word = options["evaluations_semantic"];
  if (word.is_null()) return Semantic::execute_all;
  SAYSO_TRY(expect(word, "options.evaluations_semantic", json::Kind::string));
  if (const auto chosen = semantics.parse(word.as_string())) return *chosen;
  return invalid("\"evaluations_semantic\" cannot be " + in_quotes(word.as_string()),
                 suggest(word.as_string(), semantics.all));
}

// A fault in one evaluation is that one's decision.
Result<std::vector<Result<Action>>> actions_of(const json::Value& message, const approval::Principal& agent) {
  const json::Array& listed = message["evaluations"].as_array();
  if (listed.size() > max_evaluations) {
    return invalid(fmt::format("there are {} evaluations", listed.size()),
                   fmt::format("send at most {} at a time", max_evaluations));
  }
  std::vector<Result<Action>> actions;
  std::size_t bytes = 0;
  for (const json::Value& evaluation : listed) {
    const Result<Action>& action = actions.emplace_back(action_of(evaluation, message, agent));
    bytes += action ? action->canonical().size() : 0;
    if (bytes > max_evaluated_bytes)
      return fail(Code::too_large, "with their defaults, the evaluations come to over 8 MiB", "send fewer at a time");
  }
  return actions;
}

Result<> evaluation(Call& call) { return evaluate_one(call, SAYSO_TRY(take_message(call))); }

Result<> evaluations(Call& call) {
  const json::Value message = SAYSO_TRY(take_message(call));
  const json::Value& listed = message["evaluations"];
  SAYSO_TRY(expect_if_present(listed, "evaluations", json::Kind::array));
  const Semantic semantic = SAYSO_TRY(semantic_of(message["options"]));
  if (listed.is_null() || listed.as_array().empty()) return evaluate_one(call, message);
  auto actions = SAYSO_TRY(actions_of(message, call.principal()));
  return call.answer(gate::Access::read,
                     [actions = std::move(actions), semantic,
                      &url = call.services.public_url](gate::Work& work) -> Result<json::Object> {
                       json::Array decisions;
                       for (const Result<Action>& action : actions) {
                         decisions.emplace_back(action ? decision_on(work, *action, url) : decision_on(action.error()));
                         const bool permits = decisions.back()["decision"].as_bool();
                         if (semantic == (permits ? Semantic::permit_on_first_permit : Semantic::deny_on_first_deny))
                           break;
                       }
                       return json::Object{{"evaluations", std::move(decisions)}};
                     });
}

Result<> metadata(Call& call) {
  const std::string& url = call.services.public_url;
  call.reply({{"access_evaluation_endpoint", url + std::string(evaluation_path)},
              {"access_evaluations_endpoint", url + std::string(evaluations_path)},
              {"policy_decision_point", url}});
  return {};
}

}  // namespace
}  // namespace authzen

std::span<const Route> authzen_routes() {
  static const std::vector<Route> routes{
      {"POST", authzen::evaluation_path, "evaluate", Audience::agent, authzen::evaluation, {}},
      {"POST", authzen::evaluations_path, "evaluate", Audience::agent, authzen::evaluations, {}},
      {"GET", "/.well-known/authzen-configuration", "authzen_metadata", Audience::anyone, authzen::metadata, {}},
  };
  return routes;
}

}  // namespace sayso::api
