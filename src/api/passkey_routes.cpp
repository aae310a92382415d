// Keeping passkeys, signing in with one, and signing votes.
#include "api/request_json.hpp"
#include "api/sign_in_browser.hpp"
#include "base/clock.hpp"
#include "gate/passkeys.hpp"

namespace sayso::api {
namespace {

using gate::Access;
using gate::PasskeySite;
using gate::Work;
using json::Fields;
using webauthn::Assertion;

constexpr std::size_t max_label_bytes = 256;

Result<PasskeySite> passkey_site_of(const Call& call) {
  const SignIn& sign_in = *SAYSO_TRY(sign_in_of(call));
  if (!sign_in.site.allows_passkeys()) {
    return invalid("browsers allow no passkeys at " + sign_in.site.origin(),
                   "give `sayso serve` a --public-url with https and a host name, or with localhost");
  }
  return PasskeySite{.party = {.id = sign_in.site.host(), .origin = sign_in.site.origin()},
                     .seal_key = sign_in.seal_key};
}

Result<Assertion> take_assertion(Fields& body) { return Assertion::from_json(SAYSO_TRY(body.object("credential"))); }

Result<std::optional<Assertion>> take_proof(Fields& body) {
  json::Value proof = body.take("proof").value_or(nullptr);
  if (proof.is_null()) return std::nullopt;
  return SAYSO_TRY(Assertion::from_json(std::move(proof)));
}

json::Object passkeys_json(const Call& /*call*/, const gate::Passkeys& passkeys) {
  json::Array listed;
  for (const store::Passkey& passkey : passkeys) {
    listed.emplace_back(
        json::Object{{"created_at", format_instant(passkey.created_at)},
                     {"id", passkey.id},
                     {"label", passkey.label},
                     {"last_used_at", passkey.last_used_at ? format_instant(*passkey.last_used_at) : json::Value()}});
  }
  return {{"passkeys", listed}};
}

Result<> offer_sign_in(Call& call) {
  SAYSO_TRY(call.fields({}));
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  call.reply({{"options", gate::offer_sign_in(site, random_bytes(gate::nonce_bytes), wall_clock())}});
  return {};
}

Result<> sign_in(Call& call) {
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  Fields body = SAYSO_TRY(call.fields({"credential"}));
  const Assertion assertion = SAYSO_TRY(take_assertion(body));
  answer_sign_in(call, [site, assertion](Work& work, const gate::NewSession& session) {
    return gate::sign_in_by_passkey(work, site, assertion, session);
  });
  return {};
}

Result<> list_passkeys(Call& call) {
  return call.answer(
      Access::read,
      [](Work& work) -> Result<gate::Passkeys> { return store::read_passkeys(work.transaction, work.caller.id); },
      passkeys_json);
}

Result<> offer_registration(Call& call) {
  SAYSO_TRY(call.fields({}));
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  return call.answer(Access::read, [site, cookie = call.cookie()](Work& work) {
    return gate::offer_registration(work, site, cookie);
  });
}

Result<> add(Call& call) {
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  Fields body = SAYSO_TRY(call.fields({"label", "credential", "proof"}));
  gate::Registration registration{.cookie = call.cookie()};
  registration.label = SAYSO_TRY(body.string("label", max_label_bytes));
  json::Object credential = SAYSO_TRY(body.object("credential"));
  registration.attestation = SAYSO_TRY(webauthn::Attestation::from_json(std::move(credential)));
  registration.proof = SAYSO_TRY(take_proof(body));
  return call.answer(
      Access::write, [site, registration](Work& work) { return gate::add_passkey(work, site, registration); },
      passkeys_json);
}

Result<> remove(Call& call) {
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  Fields body = SAYSO_TRY(call.fields({"proof"}));
  const std::optional<Assertion> proof = SAYSO_TRY(take_proof(body));
  return call.answer(
      Access::write,
      [site, proof, id = call.subject()](Work& work) { return gate::remove_passkey(work, site, id, proof); },
      passkeys_json);
}

Result<> reset(Call& call) {
  return call.answer(
      Access::write, [name = call.subject()](Work& work) { return gate::reset_passkeys(work, name); }, passkeys_json);
}

Result<> offer_vote(Call& call) {
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  Fields body = SAYSO_TRY(call.fields({"vote", "digest", "revision", "input"}));
  const approval::Ballot ballot = SAYSO_TRY(take_ballot(call, body));
  return call.answer(Access::read, [site, ballot, id = call.subject()](Work& work) {
    return gate::offer_vote(work, site, id, ballot);
  });
}

Result<> signed_vote(Call& call) {
  const PasskeySite site = SAYSO_TRY(passkey_site_of(call));
  Fields body = SAYSO_TRY(call.fields({"vote", "digest", "revision", "input", "comment", "credential"}));
  const approval::Ballot ballot = SAYSO_TRY(take_ballot(call, body));
  const Assertion assertion = SAYSO_TRY(take_assertion(body));
  return call.answer(
      Access::write,
      [site, ballot, assertion, id = call.subject()](Work& work) {
        return gate::signed_vote(work, site, id, ballot, assertion);
      },
      request_json);
}

}  // namespace

std::span<const Route> passkey_routes() {
  static const std::vector<Route> routes{
      {"POST", "/v1/session/passkey/options", "offer_sign_in", Audience::anyone, offer_sign_in, {}},
      {"POST", "/v1/session/passkey", "use_passkey", Audience::anyone, sign_in, {}},
      {"GET", "/v1/passkeys", "list_passkeys", Audience::person, list_passkeys, {}},
      {"POST", "/v1/passkeys/options", "offer_passkey", Audience::person, offer_registration, {}},
      {"POST", "/v1/passkeys", "add_passkey", Audience::person, add, {}},
      {"DELETE", "/v1/passkeys/{}", "remove_passkey", Audience::person, remove, {}},
      {"DELETE", "/v1/people/{}/passkeys", "reset_passkeys", Audience::admin, reset, {}},
      {"POST", "/v1/requests/{}/challenge", "offer_vote", Audience::person, offer_vote, {}},
      {"POST", "/v1/requests/{}/signed-votes", "vote", Audience::person, signed_vote, {}},
  };
  return routes;
}

}  // namespace sayso::api
