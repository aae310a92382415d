// Browser sessions, and the links that start them.
#include "api/sign_in_browser.hpp"
#include "api/sign_in_oidc.hpp"
#include "gate/sign_in_provider.hpp"
#include "identity/tokens.hpp"

namespace sayso::api {
namespace {

using approval::Principal;
using gate::Access;
using gate::Work;
using identity::Cookie;

Result<> read_session(Call& call) {
  SAYSO_TRY(check_origin(call));
  const std::string cookie(session_cookie(call).value_or(""));
  call.run(
      Access::read,
      [digest = Digest::of(cookie)](Work& work) -> Result<std::optional<Principal>> {
        const Principal* person = gate::person_in_session(work.transaction, *work.config, digest);
        return person != nullptr ? std::optional(*person) : std::nullopt;
      },
      [cookie](Call& reader, const std::optional<Principal>& person) {
        reader.respond(session_reply(reader, person, cookie));
      });
  return {};
}

Result<> sign_out(Call& call) {
  const auto cookie = session_cookie(call);
  if (cookie) SAYSO_TRY(check_cookie_call(call, *cookie));
  call.run(
      Access::read,
      [digest = Digest::of(cookie.value_or(""))](Work& work) -> Result<std::monostate> {
        gate::sign_out(work, digest);
        return {};
      },
      [](Call& leaver, std::monostate) {
        net::Response response = session_reply(leaver, std::nullopt, "");
        response.headers = {{"Set-Cookie", leaver.services.sign_in->site.set_cookie(Cookie::session, "", {})}};
        leaver.respond(std::move(response));
      });
  return {};
}

Result<> use_link(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"code"}));
  const Digest code = Digest::of(SAYSO_TRY(body.string("code", Action::max_name_bytes)));
  answer_sign_in(
      call, [code](Work& work, const gate::NewSession& session) { return gate::sign_in_by_link(work, code, session); });
  return {};
}

Result<> issue_link(Call& call) {
  SAYSO_TRY(call.fields({}));
  return call.answer(Access::write,
                     [name = call.subject(), code = identity::new_token("link"),
                      own_url = call.services.public_url](Work& work) -> Result<json::Object> {
                       const std::string url = own_url.empty() ? SAYSO_TRY(gate::recorded_public_url(work)) : own_url;
                       const Instant expires_at = SAYSO_TRY(gate::issue_link(work, name, code.digest));
                       // A browser sends no fragment, so the code reaches no proxy's log, and loading the link spends
                       // nothing.
                       return json::Object{{"expires_at", format_instant(expires_at)},
                                           {"url", url + "/sign-in#" + code.secret}};
                     });
}

Result<> readmit(Call& call) {
  SAYSO_TRY(call.fields({}));
  return call.answer(
      Access::write,
      [name = call.subject()](Work& work) -> Result<std::string> {
        SAYSO_TRY(gate::readmit(work, name));
        return name;
      },
      [](const Call&, const std::string& name) { return json::Object{{"name", name}}; });
}

}  // namespace

std::span<const Route> sign_in_routes() {
  static const std::vector<Route> routes{
      {"GET", "/v1/session", "read_session", Audience::anyone, read_session, {}},
      {"DELETE", "/v1/session", "sign_out", Audience::anyone, sign_out, {}},
      {"POST", "/v1/session/link", "use_link", Audience::anyone, use_link, {}},
      {"GET", "/v1/session/oidc", "go_to_provider", Audience::anyone, go_to_provider, {"next"}},
      {"GET", oidc_callback_path, "return_from_provider", Audience::anyone, return_from_provider, {}},
      {"POST", "/v1/people/{}/readmit", "readmit", Audience::admin, readmit, {}},
      {"POST", "/v1/people/{}/link", "issue_link", Audience::admin, issue_link, {}},
  };
  return routes;
}

}  // namespace sayso::api
