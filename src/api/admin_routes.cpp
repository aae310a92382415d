// The policy, principals, freezes, and what anyone may ask of the server.
#include "api/call.hpp"
#include "base/clock.hpp"
#include "gate/admin.hpp"
#include "identity/tokens.hpp"
#include "policy/load.hpp"

namespace sayso::embedded {
std::string_view openapi();
}

namespace sayso::api {
namespace {

using approval::Kind;
using approval::Principal;
using gate::Access;
using gate::Work;
using json::Fields;

// Replies with what `render` makes of the transaction, for reads that need only the configuration.
Result<> show(Call& call, json::Object (*render)(const Work&)) {
  return call.answer(Access::read, [render](Work& work) -> Result<json::Object> { return render(work); });
}

Result<> receipt_keys(Call& call) {
  return show(call, [](const Work& work) {
    json::Array keys;
    for (const store::PublicKey& key : work.config->keys) {
      if (key.purpose == store::KeyPurpose::receipt && !key.revoked_at)
        keys.emplace_back(audit::public_jwk(from_base64(key.text, Base64::url_unpadded).value()));
    }
    return json::Object{{"keys", keys}};
  });
}

Result<> openapi(Call& call) {
  call.reply_json(std::string(embedded::openapi()));
  return {};
}

Result<> read_policy(Call& call) {
  return show(call, [](const Work& work) {
    return json::Object{{"digest", Digest::of(work.config->policy_text).text()}, {"text", work.config->policy_text}};
  });
}

Result<> publish_policy(Call& call) {
  if (call.services.policy_is_from_file) {
    return fail(Code::forbidden, "this server takes its policy from the file given by --policy",
                "edit that file and send the server SIGHUP");
  }
  // Compiled here and not in the transaction, where it would hold up every other write.
  auto loaded = policy::load(call.take_body(), wall_clock());
  if (!loaded) return std::unexpected(loaded.error().to_error());
  return call.answer(
      Access::write, [policy = *std::move(loaded)](Work& work) { return gate::publish_policy(work, policy); },
      [](const Call&, const Digest& digest) { return json::Object{{"digest", digest.text()}}; });
}

json::Object principal_json(const Principal& who) {
  json::Object shown = who.describe();
  shown.set("created_at", format_instant(who.created_at));
  return shown;
}

Result<> identify(Call& call) {
  return show(call, [](const Work& work) { return work.caller.describe(); });
}

template <Kind OfKind>
Result<> list_principals(Call& call) {
  return show(call, [](const Work& work) {
    json::Array listed;
    for (const store::Account& account : work.config->accounts) {
      if (account.principal.kind == OfKind) listed.emplace_back(principal_json(account.principal));
    }
    return json::Object{{OfKind == Kind::agent ? "agents" : "people", listed}};
  });
}

// Makes a token, has `assign(work, digest)` give it to somebody, and replies with the only copy of it.
Result<> issue_token(Call& call, Kind kind, std::function<Result<Principal>(Work&, const Digest&)> assign) {
  const identity::Token token = identity::new_token(approval::kinds.of(kind));
  return call.answer(
      Access::write, [assign = std::move(assign), digest = token.digest](Work& work) { return assign(work, digest); },
      [secret = token.secret](const Call&, const Principal& holder) {
        json::Object shown = principal_json(holder);
        shown.set("token", secret);
        return shown;
      });
}

template <Kind OfKind>
Result<> add_principal(Call& call) {
  Fields body = SAYSO_TRY(call.fields({"name", OfKind == Kind::agent ? "on_behalf_of" : "roles"}));
  gate::Newcomer newcomer{.kind = OfKind};
  newcomer.name = SAYSO_TRY(body.string("name", Action::max_name_bytes));
  newcomer.roles = SAYSO_TRY(body.optional_strings("roles"));
  newcomer.on_behalf_of = SAYSO_TRY(body.optional_string("on_behalf_of", Action::max_name_bytes));
  return issue_token(
      call, OfKind, [newcomer](Work& work, const Digest& token) { return gate::add_principal(work, newcomer, token); });
}

template <Kind OfKind>
Result<> rotate_token(Call& call) {
  SAYSO_TRY(call.fields({}));
  return issue_token(call, OfKind, [name = call.subject()](Work& work, const Digest& token) {
    return gate::rotate_token(work, OfKind, name, token);
  });
}

template <Kind OfKind>
Result<> remove_principal(Call& call) {
  return call.answer(
      Access::write, [name = call.subject()](Work& work) { return gate::remove_principal(work, OfKind, name); },
      [](const Call&, const Principal& removed) { return principal_json(removed); });
}

json::Object freezes_json(const std::vector<store::Freeze>& freezes) {
  json::Array listed;
  for (const store::Freeze& freeze : freezes) {
    listed.emplace_back(json::Object{{"at", format_instant(freeze.at)},
                                     {"by", freeze.by},
                                     {"name", freeze.name.empty() ? json::Value() : freeze.name},
                                     {"reason", freeze.reason},
                                     {"scope", store::scopes.of(freeze.scope)}});
  }
  return {{"freezes", listed}};
}

Result<> list_freezes(Call& call) {
  return show(call, [](const Work& work) { return freezes_json(work.config->freezes); });
}

template <auto UseCase>
Result<> change_freezes(Call& call) {
  Fields body = SAYSO_TRY(call.fields({"scope", "name", "reason"}));
  gate::FreezeOrder order{.scope = SAYSO_TRY(body.choice("scope", store::scopes))};
  order.name = SAYSO_TRY(body.optional_string("name", Action::max_name_bytes));
  order.reason = SAYSO_TRY(body.optional_text("reason", Action::max_name_bytes));
  return call.answer(
      Access::write, [order](Work& work) { return UseCase(work, order); },
      [](const Call&, const std::vector<store::Freeze>& freezes) { return freezes_json(freezes); });
}

}  // namespace

std::span<const Route> admin_routes() {
  static const std::vector<Route> routes{
      {"GET", "/.well-known/jwks.json", "receipt_keys", Audience::anyone, receipt_keys, {}},
      {"GET", "/openapi.json", "openapi", Audience::anyone, openapi, {}},
      {"GET", "/v1/me", "identify", Audience::any_token, identify, {}},
      {"GET", "/v1/policy", "read_policy", Audience::auditor, read_policy, {}},
      {"PUT", "/v1/policy", "publish_policy", Audience::admin, publish_policy, {}},
      {"GET", "/v1/freezes", "list_freezes", Audience::person, list_freezes, {}},
      {"POST", "/v1/freeze", "freeze", Audience::admin, change_freezes<gate::freeze>, {}},
      {"POST", "/v1/thaw", "thaw", Audience::admin, change_freezes<gate::thaw>, {}},
      {"GET", "/v1/agents", "list_agents", Audience::auditor, list_principals<Kind::agent>, {}},
      {"POST", "/v1/agents", "add_agent", Audience::admin, add_principal<Kind::agent>, {}},
      {"DELETE", "/v1/agents/{}", "remove_agent", Audience::admin, remove_principal<Kind::agent>, {}},
      {"POST", "/v1/agents/{}/token", "rotate_agent", Audience::admin, rotate_token<Kind::agent>, {}},
      {"GET", "/v1/people", "list_people", Audience::auditor, list_principals<Kind::person>, {}},
      {"POST", "/v1/people", "add_person", Audience::admin, add_principal<Kind::person>, {}},
      {"DELETE", "/v1/people/{}", "remove_person", Audience::admin, remove_principal<Kind::person>, {}},
      {"POST", "/v1/people/{}/token", "rotate_person", Audience::admin, rotate_token<Kind::person>, {}},
  };
  return routes;
}

}  // namespace sayso::api
