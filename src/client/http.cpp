#include "client/http.hpp"

#include <fmt/format.h>

#include <memory>

#include "client/checks.hpp"
#include "files/files.hpp"
#include "net/fetch.hpp"
#include "net/url.hpp"

namespace sayso::client {
namespace {

constexpr std::size_t max_reply_bytes = std::size_t{256} << 20U;

std::string remedy_for(net::Trouble trouble) {
  switch (trouble) {
    case net::Trouble::unreachable:
      return "check the URL, and that `sayso serve` is running there";
    case net::Trouble::untrusted:
      return "check the host's name, and name the certificate's authority with --ca-file or SAYSO_CA_FILE";
    case net::Trouble::not_tls:
      return "check that the gate serves HTTPS on that port";
    case net::Trouble::other:
      break;
  }
  return "the call may have taken effect, so look before repeating it";
}

Result<Reply> send(net::Fetcher& fetcher, const Endpoint& endpoint, const Call& call) {
  auto fetched = fetcher.fetch(
      {.method = std::string(call.method),
       .url = endpoint.url.text() + call.target,
       .headers = {{"Authorization", "Bearer " + endpoint.token}, {"Content-Type", std::string(call.content_type)}},
       .body = call.body,
       .timeout = endpoint.timeout,
       .max_reply_bytes = max_reply_bytes,
       .ca_file = endpoint.ca_file});
  if (fetched) return Reply{.status = fetched->status, .body = std::move(fetched->body)};
  return fail(Code::unavailable, fmt::format("no reply from {} ({})", endpoint.url.text(), fetched.error().detail),
              remedy_for(fetched.error().trouble));
}

}  // namespace

Result<GateUrl> GateUrl::parse(std::string_view text) {
  const auto url = net::Url::parse(std::string(text));
  if (!url || !url->is_http() || url->has_extras) {
    // The text is not quoted back, because it may hold a password.
    return invalid("the gate's URL is not of the form http(s)://HOST[:PORT][/PATH]",
                   "write it like https://sayso.example.com, with no user name or query");
  }
  std::string normal = url->origin() + url->path;
  normal.erase(normal.find_last_not_of('/') + 1);
  return GateUrl(std::move(normal), net::is_loopback_host(url->host));
}

Result<Endpoint> agent_endpoint() {
  const auto token = environment("SAYSO_TOKEN");
  if (!token) {
    return fail(Code::unauthenticated, "SAYSO_TOKEN is not set", "set it to what `sayso agent add NAME` prints");
  }
  GateUrl url = SAYSO_TRY(GateUrl::parse(environment("SAYSO_URL").value_or(std::string(default_gate_url))));
  return Endpoint{.url = std::move(url), .token = *token, .ca_file = environment("SAYSO_CA_FILE")};
}

Result<Transport> http_transport(Endpoint endpoint) {
  SAYSO_TRY(check_token(endpoint.token));
  return [fetcher = std::make_shared<net::Fetcher>(), endpoint = std::move(endpoint)](const Call& call) {
    return send(*fetcher, endpoint, call);
  };
}

}  // namespace sayso::client
