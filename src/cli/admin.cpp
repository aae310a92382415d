#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "net/exchange.hpp"
#include "policy/lint.hpp"

namespace sayso::cli {
namespace {

std::string_view plural_of(Kind kind) { return kind == Kind::agent ? "agents" : "people"; }
std::string path_of(Kind kind) { return fmt::format("/v1/{}", plural_of(kind)); }
std::string path_of(const Principal& principal) {
  return path_of(principal.kind) + '/' + net::url_encoded(principal.name);
}

// Standard output gets the token alone, so that a script can capture it.
Result<> hand_over_token(const Console& console, Kind kind, const json::Value& holder) {
  auto printed = console.wants_json() ? console.report(holder, {})
                                      : Console::print_verbatim(Line(plain(holder["token"])).render({}));
  if (!printed) {
    printed.error().remedy =
        fmt::format("the token is lost: make another with `sayso {} rotate`", plain(holder["kind"]));
  } else if (Console::output_is_terminal()) {
    console.remark(dim(fmt::format("This token is shown only once. {} {}.", plain(holder["name"]),
                                   kind == Kind::agent ? "takes it as SAYSO_TOKEN" : "gives it to `sayso login`")));
  }
  return printed;
}

json::Object scope_of(const Freeze& which) {
  if (which.all) return {{"scope", "all"}, {"reason", which.reason}};
  return {{"scope", which.agent ? "agent" : "tool"},
          {"name", which.agent ? which.agent : which.tool},
          {"reason", which.reason}};
}

Result<> report_freezes(const Console& console, const json::Value& reply) {
  std::vector<Lines> rows;
  for (const json::Value& freeze : elements_of(reply["freezes"])) {
    const Line what =
        freeze["name"].is_null() ? "everything" : plain(freeze["scope"]) + " " + name_line(plain(freeze["name"]));
    rows.push_back({what, plain(freeze["by"]), to_the_second(freeze["at"]), plain(freeze["reason"])});
  }
  return console.report(reply, rows.empty()
                                   ? Lines{"Nothing is frozen."}
                                   : table({"FROZEN", "BY", "SINCE", "REASON"}, rows, Console::output_width()));
}

}  // namespace

Result<> add_principal(const Console& console, const Client& client, const Principal& principal) {
  json::Object body{{"name", principal.name}};
  if (principal.on_behalf_of) body.set("on_behalf_of", principal.on_behalf_of);
  if (!principal.roles.empty()) body.set("roles", principal.roles);
  return hand_over_token(console, principal.kind, SAYSO_TRY(client.post(path_of(principal.kind), body)));
}

Result<> remove_principal(const Console& console, const Client& client, const Principal& principal) {
  const json::Value removed = SAYSO_TRY(client.send({.method = "DELETE", .target = path_of(principal)}));
  const auto effect = principal.kind == Kind::agent ? "Its token is dead." : "Their token and unspent votes are dead.";
  return console.report(removed, {("Removed " + bold(principal.name) + ". " + effect).prose()});
}

Result<> rotate_token(const Console& console, const Client& client, const Principal& principal) {
  return hand_over_token(console, principal.kind, SAYSO_TRY(client.post(path_of(principal) + "/token")));
}

Result<> list_principals(const Console& console, const Client& client, Kind kind) {
  const json::Value reply = SAYSO_TRY(client.get(path_of(kind)));
  const bool agents = kind == Kind::agent;
  std::vector<Lines> rows;
  for (const json::Value& principal : elements_of(reply[plural_of(kind)])) {
    rows.push_back({bold(plain(principal["name"])), to_the_second(principal["created_at"]),
                    plain(principal[agents ? "on_behalf_of" : "roles"])});
  }
  if (rows.empty()) console.remark(fmt::format("No {} yet.", plural_of(kind)));
  return console.report(reply, rows.empty()
                                   ? Lines()
                                   : table({"NAME", "ADDED", agents ? "FOR" : "ROLES"}, rows, Console::output_width()));
}

Result<> freeze(const Console& console, const Client& client, const Freeze& which) {
  const json::Value freezes =
      SAYSO_TRY(which.list ? client.get("/v1/freezes") : client.post("/v1/freeze", scope_of(which)));
  SAYSO_TRY(report_freezes(console, freezes));
  if (!which.tool) return {};
  // The freeze comes first, since any name may be a tool's. But in an emergency a slip must not look like success.
  const auto in_force = policy::compile(plain(client.get("/v1/policy").value_or(nullptr)["text"]));
  if (const auto meant = in_force ? policy::tool_meant_by(*in_force, *which.tool) : std::nullopt) {
    console.remark(Line("warning: ", Style::warning) + "the policy lists no such tool; did you mean " +
                   name_line(*meant) + "?");
  }
  return {};
}

Result<> thaw(const Console& console, const Client& client, const Freeze& which) {
  return report_freezes(console, SAYSO_TRY(client.post("/v1/thaw", scope_of(which))));
}

}  // namespace sayso::cli
