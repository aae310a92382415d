#include "audit/signed_votes.hpp"

#include "json/parse.hpp"
#include "webauthn/ceremony.hpp"
#include "webauthn/challenge.hpp"

namespace sayso::audit {
namespace {

std::unexpected<Error> forged(std::string fault) {
  return invalid(std::move(fault), "do not trust this log: whoever holds the gate's key put a false vote in it");
}

// Spares most events from being parsed. An escape could spell either word.
bool may_matter(std::string_view entry) {
  return entry.contains("passkey") || entry.contains("principal_removed") || entry.contains("\\u");
}

json::Object terms_of(const json::Value& event) {
  const json::Number* revision = event["revision"].if_number();
  return webauthn::VoteTerms{.person = text_of(event["actor"]),
                             .request = text_of(event["request"]),
                             .digest = text_of(event["digest"]),
                             .revision = revision != nullptr ? revision->to_int64().value_or(-1) : -1,
                             .input = event["input"].is_null() ? "none" : text_of(event["input"]),
                             .vote = text_of(event["vote"])}
      .to_json();
}

}  // namespace

Result<> SignedVotes::check(std::string_view entry) {
  if (!may_matter(entry)) return {};
  const auto parsed = json::parse(entry, json::max_wrapped_depth);
  if (!parsed) return forged("is not JSON that every reader takes alike");
  const json::Value& event = *parsed;
  const json::Value& type = event["type"];
  if (type == "passkey_added" && event["actor_kind"] == "person") {
    passkeys_[text_of(event["actor"])][text_of(event["id"])] = {event["public_key"], event["rp_id"]};
  } else if (type == "passkey_removed") {
    passkeys_[text_of(event["name"])].erase(text_of(event["id"]));
  } else if (type == "principal_removed" && event["kind"] == "person") {
    passkeys_.erase(text_of(event["name"]));
  } else if (type == "voted" && !event["passkey"].is_null()) {
    return check_vote(event);
  }
  return {};
}

Result<> SignedVotes::check_vote(const json::Value& event) {
  const json::Value& record = event["passkey"];
  const auto assertion = webauthn::Assertion::from_json(record["credential"]);
  const auto key = webauthn::PublicKey::parse(text_of(record["public_key"]));
  if (!assertion || !key) return forged("has a malformed passkey signature");
  const auto answer =
      webauthn::verify(*assertion, *key, {.id = text_of(record["rp_id"]), .origin = text_of(record["origin"])});
  if (!answer) return forged("has a bad passkey signature: " + answer.error().cause);

  const auto challenge = webauthn::read_challenge(answer->challenge);
  if (!challenge || challenge->terms != terms_of(event)) return forged("has a passkey signature for another vote");
  const auto at = parse_instant(text_of(event["at"]));
  if (!at || *at >= challenge->expires_at) return forged("has a passkey signature that had expired");
  if (!challenges_.insert(Digest::of(answer->challenge)).second) return forged("repeats an earlier passkey signature");

  const auto& own = passkeys_[text_of(event["actor"])];
  const auto known = own.find(assertion->id);
  const bool is_own = known != own.end() ? known->second == Registered{record["public_key"], record["rp_id"]}
                                         : extent_ == Extent::some_events;
  if (!is_own) return forged("is signed with a passkey that was not the voter's at that time");
  return {};
}

}  // namespace sayso::audit
