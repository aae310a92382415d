// Grants, and child sessions.
#include "api/grant_routes.hpp"

#include <fmt/format.h>

#include "api/call.hpp"
#include "api/params.hpp"
#include "gate/child_sessions.hpp"
#include "gate/grants.hpp"
#include "policy/grounds.hpp"

namespace sayso::api {
namespace {

using gate::Access;
using gate::Work;

json::Object grant_json(const gate::ShownGrant& shown) {
  const approval::Grant& grant = shown.grant;
  return {{"agent", grant.agent},
          {"can_revoke", shown.can_revoke},
          {"count", grant.count},
          {"created_at", format_instant(grant.vote.at)},
          {"expires_at", format_instant(grant.expires_at)},
          {"fixed", shown.fixed},
          {"flags", grant.flags},
          {"id", grant.id},
          {"on_behalf_of", grant.on_behalf_of},
          {"person", grant.vote.person},
          {"request", grant.request},
          {"revoked_by", grant.revoked_by},
          {"session", grant.session},
          {"state", approval::standings.of(shown.standing)},
          {"tool", grant.tool},
          {"used", grant.used},
          {"varying", grant.bounds.varying()}};
}

Result<> list_grants(Call& call) {
  store::GrantFilter filter{.agent = call.param("agent")};
  filter.request = SAYSO_TRY(hex_param(call, "request", 32, "give a request's whole id"));
  filter.id_suffix = SAYSO_TRY(hex_param(call, "suffix", 4, "give at least the last four hex digits of an id"));
  filter.cursor = SAYSO_TRY(hex_param(call, "cursor", 0, "pass on the \"next\" of the page before"));
  const bool all = SAYSO_TRY(switch_param(call, "state", "active", "all"));
  const auto limit = static_cast<std::size_t>(SAYSO_TRY(call.page_limit()));
  return call.answer(
      Access::read, [filter, all, limit](Work& work) { return gate::list_grants(work, filter, !all, limit); },
      [](const Call&, const gate::GrantPage& page) {
        json::Array grants;
        for (const gate::ShownGrant& shown : page.grants) grants.emplace_back(grant_json(shown));
        return json::Object{{"grants", std::move(grants)}, {"next", page.next}};
      });
}

Result<> revoke_grant(Call& call) {
  SAYSO_TRY(call.fields({}));
  return call.answer(
      Access::write, [id = call.subject()](Work& work) { return gate::revoke_grant(work, id); },
      [](const Call&, const gate::ShownGrant& shown) { return grant_json(shown); });
}

// An empty list is a ceiling that admits nothing, so it differs from none.
Result<std::optional<std::vector<std::string>>> take_capabilities(json::Fields& body) {
  constexpr std::size_t max_capabilities = 256;
  const json::Value listed = body.take("capabilities").value_or(nullptr);
  if (listed.is_null()) return std::nullopt;
  const auto unusable = [&] {
    return invalid(fmt::format("\"capabilities\" is not a list of up to {} strings", max_capabilities),
                   R"(give names or globs, as in ["orders.read", "files.*"])");
  };
  if (listed.if_array() == nullptr || listed.as_array().size() > max_capabilities) return unusable();
  for (const json::Value& glob : listed.as_array()) {
    if (glob.if_string() == nullptr) return unusable();
    SAYSO_TRY(Action::check_name("capabilities", glob.as_string()));
  }
  return listed.as_strings();
}

Result<> open_child_session(Call& call) {
  constexpr std::size_t max_child_name_bytes = 200;
  json::Fields body = SAYSO_TRY(call.fields({"parent", "name", "capabilities"}));
  gate::ChildSession child{.parent = SAYSO_TRY(take_name(body, "parent"))};
  child.name = SAYSO_TRY(body.string("name", max_child_name_bytes));
  child.capabilities = SAYSO_TRY(take_capabilities(body));
  SAYSO_TRY(Action::check_name("name", child.name));
  return call.answer(
      Access::write, [child = std::move(child)](Work& work) { return gate::open_child_session(work, child); },
      [](const Call&, const std::string& session) { return json::Object{{"session", session}}; });
}

}  // namespace

Result<std::optional<approval::GrantTerms>> take_grant_terms(json::Fields& body) {
  const json::Value wanted = body.take("grant").value_or(nullptr);
  if (wanted.is_null()) return std::nullopt;
  auto fields = SAYSO_TRY(json::Fields::of(wanted, "the grant", {"scope", "for", "count", "args", "flags"}));
  approval::GrantTerms terms;
  if (!wanted["scope"].is_null()) terms.scope = SAYSO_TRY(fields.choice("scope", policy::grant_scopes));
  const std::string lasts = SAYSO_TRY(fields.string("for", 32));
  terms.lasts = SAYSO_TRY(parse_duration(lasts));
  terms.count = SAYSO_TRY(fields.optional_integer("count"));
  if (terms.lasts <= Duration::zero() || terms.count.value_or(1) < 1)
    return invalid("the grant would cover no call", R"(give a "for" and any "count" above zero)");
  terms.args = wanted["args"];
  terms.flags = SAYSO_TRY(fields.optional_bool("flags"));
  return terms;
}

void add_plan_and_grant(json::Object& shown, const approval::Request& request, bool for_person) {
  if (request.action.is_plan()) {
    json::Array claimed_by;
    for (std::size_t step = 0; step < request.action.steps().size(); ++step)
      claimed_by.push_back(request.has_claimed_step(step) ? json::Value(request.claimed_steps[step]) : nullptr);
    shown.set("claimed_steps", std::move(claimed_by));
    shown.set("next_step", request.next_step());
  }
  if (request.plan) shown.merge({{"plan", request.plan}, {"step", request.step}});
  if (request.off_plan) shown.set("off_plan", request.off_plan);
  if (!for_person || request.state != approval::State::pending) return;
  if (const auto limits = approval::grant_limits(request)) {
    shown.set("grantable", json::Object{{"count", limits->count},
                                        {"flags", policy::flags_asked_for(request.judgement.grounds)},
                                        {"for", format_duration(limits->lasts)},
                                        {"scope", policy::grant_scopes.of(limits->scope)}});
  }
}

std::span<const Route> grant_routes() {
  static const std::vector<Route> routes{
      {"GET",
       "/v1/grants",
       "list_grants",
       Audience::person,
       list_grants,
       {"state", "agent", "request", "suffix", "cursor", "limit"}},
      {"POST", "/v1/grants/{}/revoke", "revoke_grant", Audience::person, revoke_grant, {}},
      {"POST", "/v1/sessions", "open_child_session", Audience::agent, open_child_session, {}},
  };
  return routes;
}

}  // namespace sayso::api
