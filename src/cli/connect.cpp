#include "cli/connect.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <memory>

#include "cli/values.hpp"
#include "files/files.hpp"
#include "json/parse.hpp"
#include "server/local.hpp"

namespace sayso::cli {
namespace {

using client::Endpoint;
using client::GateUrl;

Result<std::optional<Endpoint>> stored_login() {
  const auto path = login_file();
  std::error_code unreadable;
  if (!path || (!exists(*path, unreadable) && !unreadable)) return std::nullopt;
  const json::Value login = json::parse(SAYSO_TRY(read_file(*path))).value_or(nullptr);
  const auto url = GateUrl::parse(plain(login["url"]));
  if (!url || !login["token"].if_string()) {
    return fail(Code::unauthenticated, fmt::format("the login in {} is damaged", path->string()),
                "run `sayso logout`, then `sayso login`");
  }
  Endpoint endpoint{.url = *url, .token = login["token"].as_string()};
  if (login["ca_file"].if_string()) endpoint.ca_file = login["ca_file"].as_string();
  return endpoint;
}

Result<client::Transport> local_transport(const server::Place& place, MissingStore missing) {
  const std::shared_ptr local = SAYSO_TRY(server::Local::open(place, missing));
  return [local](const client::Call& call) -> Result<client::Reply> {
    net::Response response = local->call(call.method, call.target, call.body);
    return client::Reply{.status = response.status, .body = std::move(response.body)};
  };
}

}  // namespace

Result<std::filesystem::path> login_file() {
  return SAYSO_TRY(xdg_folder("XDG_CONFIG_HOME", ".config")) / "login.json";
}

Result<> store_login(const Endpoint& endpoint) {
  const std::filesystem::path path = SAYSO_TRY(login_file());
  SAYSO_TRY(make_private_folders(path.parent_path()));
  json::Object login{{"url", endpoint.url.text()}, {"token", endpoint.token}};
  if (endpoint.ca_file) login.set("ca_file", std::filesystem::absolute(*endpoint.ca_file).string());
  return write_private_file(path, json_indented(login));
}

Result<Endpoint> choose_endpoint(const GateChoice& choice) {
  const std::optional<Endpoint> stored = SAYSO_TRY(stored_login());
  const auto named_url = choice.url ? choice.url : environment("SAYSO_URL");
  const GateUrl url = SAYSO_TRY(
      GateUrl::parse(named_url.value_or(stored ? stored->url.text() : std::string(client::default_gate_url))));

  // What was stored for one gate is never used with another.
  Endpoint endpoint = stored && stored->url == url ? *stored : Endpoint{.url = url};
  if (const auto token = environment("SAYSO_PERSON_TOKEN")) endpoint.token = *token;
  if (const auto ca_file = choice.ca_file ? choice.ca_file : environment("SAYSO_CA_FILE")) endpoint.ca_file = ca_file;
  return endpoint;
}

Result<client::Client> connect(const GateChoice& choice, MissingStore missing) {
  if (choice.data) return client::Client(SAYSO_TRY(local_transport(choice.place(), missing)));
  Endpoint endpoint = SAYSO_TRY(choose_endpoint(choice));
  if (endpoint.token.empty()) {
    return fail(Code::unauthenticated, "you are not logged in to " + endpoint.url.text(),
                "run `sayso login` or set SAYSO_PERSON_TOKEN; on the gate's own machine, an admin can add --data DIR");
  }
  return client::Client(SAYSO_TRY(client::http_transport(std::move(endpoint))));
}

}  // namespace sayso::cli
