#include "identity/provider.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/clock.hpp"
#include "base/crypto.hpp"
#include "base/text.hpp"
#include "identity/id_token.hpp"
#include "json/parse.hpp"

namespace sayso::identity {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t worker_count = 4;
constexpr std::size_t max_waiting_jobs = 1024;
constexpr Duration longest_wait = 30s;
constexpr Duration fetch_timeout = 10s;
constexpr Duration metadata_lifetime = 10min;

std::string hashed(std::initializer_list<std::string_view> parts) {
  return to_base64(bytes_of(sha256(parts)), Base64::url_unpadded);
}

std::string form_of(const net::Pairs& pairs) {
  std::string form;
  for (const auto& [name, value] : pairs) form += (form.empty() ? "" : "&") + name + "=" + net::url_encoded(value);
  return form;
}

std::unexpected<Error> trouble(std::string cause, std::string remedy = "check the OIDC file against the provider") {
  return fail(Code::unavailable, std::move(cause), std::move(remedy));
}

Result<std::string> endpoint(const json::Value& metadata, std::string_view name) {
  std::string url = text_of(metadata[name]);
  if (!check_provider_url(url)) return trouble(fmt::format("the provider's {} is missing or is not https", name));
  return url;
}

// A list's items, or else the one value.
json::Array items_of(const json::Value& value) { return value.if_array() ? value.as_array() : json::Array{value}; }

bool lists(const json::Value& list, const json::Value& item) { return std::ranges::count(items_of(list), item) > 0; }

// Anybody can type another's address into their profile.
json::Value trusted_claim(const json::Value& claims, std::string_view name) {
  return name != "email" || claims["email_verified"] == true ? claims[name] : json::Value();
}

std::vector<std::string> roles_for(const json::Value& groups, const ProviderSettings& settings) {
  std::set<std::string> roles;
  for (const auto& [group, given] : settings.roles_by_group) {
    if (lists(groups, group)) roles.insert(given.begin(), given.end());
  }
  return {roles.begin(), roles.end()};
}

}  // namespace

Visit Visit::of(std::string_view secret) {
  return {
      .state = hashed({"state:", secret}), .nonce = hashed({"nonce:", secret}), .verifier = hashed({"pkce:", secret})};
}

Provider::Provider(ProviderSettings settings, std::string redirect_uri)
    : settings_(std::move(settings)), redirect_uri_(std::move(redirect_uri)), pool_(worker_count, max_waiting_jobs) {}

template <class T, class Task>
void Provider::enqueue(Task task, std::function<void(Result<T>)> done) {
  const auto busy = [] { return trouble("too many sign-ins are waiting for the provider", "try again shortly"); };
  const auto refuse = done;
  const bool is_taken =
      pool_.post([task = std::move(task), done = std::move(done), busy, too_late = wall_clock() + longest_wait](
                     net::Fetcher& fetcher) { done(wall_clock() < too_late ? task(fetcher) : busy()); });
  if (!is_taken) refuse(busy());
}

void Provider::begin(Visit visit, std::function<void(Result<std::string>)> done) {
  auto task = [this, visit = std::move(visit)](net::Fetcher& fetcher) -> Result<std::string> {
    const json::Value metadata = SAYSO_TRY(discover(fetcher));
    const std::string url = SAYSO_TRY(endpoint(metadata, "authorization_endpoint"));
    std::string scope = "openid";
    for (const std::string& further : settings_.scopes) scope += further == "openid" ? "" : " " + further;
    return url + (url.contains('?') ? "&" : "?") +
           form_of({{"response_type", "code"},
                    {"client_id", settings_.client_id},
                    {"redirect_uri", redirect_uri_},
                    {"scope", scope},
                    {"state", visit.state},
                    {"nonce", visit.nonce},
                    {"code_challenge", hashed({visit.verifier})},
                    {"code_challenge_method", "S256"}});
  };
  enqueue(std::move(task), std::move(done));
}

void Provider::finish(Visit visit, std::string code, std::function<void(Result<Vouched>)> done) {
  enqueue([this, visit = std::move(visit),
           code = std::move(code)](net::Fetcher& fetcher) { return identify(fetcher, visit, code); },
          std::move(done));
}

Result<json::Value> Provider::ask(net::Fetcher& fetcher, std::string_view what, net::Outbound outbound) const {
  outbound.headers.emplace_back("Accept", "application/json");
  outbound.timeout = fetch_timeout;
  outbound.stop = pool_.stopping();
  outbound.ca_file = settings_.ca_file;
  const auto reply = fetcher.fetch(outbound);
  if (!reply) return trouble(fmt::format("cannot get the provider's {} ({})", what, visible(reply.error().detail)));
  json::Value document = json::parse(reply->body).value_or(nullptr);
  if (reply->status == 200 && document.if_object()) return document;
  // Only the error's code is quoted: its description may repeat a secret.
  const std::string error = text_of(document["error"]);
  return trouble(fmt::format("asked for its {}, the provider answered {} with {}", what, reply->status,
                             error.empty() ? "no usable JSON" : in_quotes(error)));
}

Result<json::Value> Provider::discover(net::Fetcher& fetcher) {
  if (const std::scoped_lock guard(mutex_); wall_clock() < metadata_fresh_until_) return metadata_;
  const std::string base = settings_.issuer.substr(0, settings_.issuer.find_last_not_of('/') + 1);
  json::Value metadata = SAYSO_TRY(ask(fetcher, "metadata", {.url = base + "/.well-known/openid-configuration"}));
  if (metadata["issuer"] != settings_.issuer) {
    return trouble(fmt::format("the provider calls its issuer {}", in_quotes(text_of(metadata["issuer"]))),
                   "if that is right, put exactly that in the OIDC file");
  }
  const std::scoped_lock guard(mutex_);
  metadata_fresh_until_ = wall_clock() + metadata_lifetime;
  return metadata_ = std::move(metadata);
}

Result<json::Value> Provider::redeem(net::Fetcher& fetcher, const json::Value& metadata, const Visit& visit,
                                     const std::string& code) const {
  net::Pairs form{{"grant_type", "authorization_code"},
                  {"code", code},
                  {"redirect_uri", redirect_uri_},
                  {"code_verifier", visit.verifier}};
  net::Outbound outbound{.method = "POST", .headers = {{"Content-Type", "application/x-www-form-urlencoded"}}};
  outbound.url = SAYSO_TRY(endpoint(metadata, "token_endpoint"));
  const json::Value& methods = metadata["token_endpoint_auth_methods_supported"];
  if (settings_.client_secret && (methods.is_null() || lists(methods, "client_secret_basic"))) {
    const std::string pair = net::url_encoded(settings_.client_id) + ":" + net::url_encoded(*settings_.client_secret);
    outbound.headers.emplace_back("Authorization", "Basic " + to_base64(pair, Base64::padded));
  } else {
    form.emplace_back("client_id", settings_.client_id);
    if (settings_.client_secret) form.emplace_back("client_secret", *settings_.client_secret);
  }
  const std::string body = form_of(form);
  outbound.body = body;
  return ask(fetcher, "tokens", std::move(outbound));
}

Result<Vouched> Provider::identify(net::Fetcher& fetcher, const Visit& visit, const std::string& code) {
  const json::Value metadata = SAYSO_TRY(discover(fetcher));
  const json::Value tokens = SAYSO_TRY(redeem(fetcher, metadata, visit, code));
  // Fetched every time, so that a new key counts at once and a withdrawn one no longer does.
  const std::string keys_url = SAYSO_TRY(endpoint(metadata, "jwks_uri"));
  const json::Value keys = SAYSO_TRY(ask(fetcher, "keys", {.url = keys_url}));
  const json::Value claims = SAYSO_TRY(verify_id_token(
      text_of(tokens["id_token"]), keys,
      {.issuer = settings_.issuer, .client_id = settings_.client_id, .nonce = visit.nonce, .now = wall_clock()}));

  json::Value name = trusted_claim(claims, settings_.name_claim);
  json::Value groups = trusted_claim(claims, settings_.groups_claim);
  if ((name.is_null() || groups.is_null()) && !metadata["userinfo_endpoint"].is_null()) {
    const std::string access = text_of(tokens["access_token"]);
    if (access.empty() || visible(access) != access) return trouble("the provider gave no usable access token");
    const std::string url = SAYSO_TRY(endpoint(metadata, "userinfo_endpoint"));
    const json::Value info =
        SAYSO_TRY(ask(fetcher, "userinfo", {.url = url, .headers = {{"Authorization", "Bearer " + access}}}));
    if (info["sub"] != claims["sub"]) return trouble("the provider's userinfo is about somebody else");
    if (name.is_null()) name = trusted_claim(info, settings_.name_claim);
    if (groups.is_null()) groups = trusted_claim(info, settings_.groups_claim);
  }
  return Vouched{.subject = claims["sub"].as_string(),
                 .name = name.if_string() ? std::optional(name.as_string()) : std::nullopt,
                 .roles = roles_for(groups, settings_)};
}

}  // namespace sayso::identity
