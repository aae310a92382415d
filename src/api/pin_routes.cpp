// A gateway registers the tools of its servers, and people review those that have changed.
#include <fmt/format.h>

#include <map>

#include "api/params.hpp"
#include "gate/pins.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"

namespace sayso::api {
namespace {

constexpr std::size_t max_tools_per_body = 2000;

Result<json::Array> take_tool_array(json::Fields& body, std::string_view key) {
  const json::Value items = body.take(key).value_or(nullptr);
  if (items.if_array() == nullptr) return invalid(fmt::format("\"{}\" is not an array", key), "send one");
  if (items.as_array().size() > max_tools_per_body) {
    return invalid(fmt::format("\"{}\" has {} items", key, items.as_array().size()),
                   fmt::format("send at most {} at a time", max_tools_per_body));
  }
  return items.as_array();
}

Result<gate::ToolList::Entry> usable_entry(const json::Value& sent) {
  pins::Definition definition = SAYSO_TRY(pins::Definition::read(sent["definition"]));
  std::string name = sent["name"].as_optional_string().value_or(definition.name);
  SAYSO_TRY(Action::check_name("name", name));
  if (name.starts_with("sayso.")) return invalid("names that begin \"sayso.\" are reserved", "give it a prefix");
  return gate::ToolList::Entry{std::move(name), std::move(definition)};
}

struct Registration {
  gate::ToolList usable;
  std::vector<json::Object> rows;  // The reply's. Those of the usable tools have no status yet.
};

// A fault in what the gateway wrote refuses the whole list. One in what its server wrote costs only that tool.
Result<Registration> read_registration(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"server", "tools", "context"}));
  Registration registration;
  registration.usable.server = SAYSO_TRY(take_name(body, "server"));
  registration.usable.context = SAYSO_TRY(body.optional_object("context"));
  const json::Array tools = SAYSO_TRY(take_tool_array(body, "tools"));

  std::map<std::string, int> times_listed;
  for (const json::Value& sent : tools) {
    json::Fields fields = SAYSO_TRY(json::Fields::of(sent, "a tool", {"name", "definition"}));
    if (!sent["name"].is_null() && sent["name"].if_string() == nullptr)
      return invalid("a tool's \"name\" is not a string", "send one, or leave it out");
    if (!fields.take("definition")) return invalid("a tool lacks \"definition\"", "add its entry of tools/list");
    if (const std::string* name = sent["definition"]["name"].if_string()) ++times_listed[*name];
  }
  for (const json::Value& sent : tools) {
    const json::Value& own_name = sent["definition"]["name"];
    const json::Value tool = own_name.if_string() != nullptr ? own_name : nullptr;
    json::Object& row = registration.rows.emplace_back(
        json::Object{{"name", sent["name"].is_null() ? tool : sent["name"]}, {"tool", tool}});
    auto entry = usable_entry(sent);
    if (entry && times_listed[entry->definition.name] > 1)
      entry = invalid("the server lists this name more than once", "report it to the server's authors");
    if (entry) {
      row.merge({{"definition", entry->definition.digest.text()}, {"unchecked", entry->definition.unchecked}});
      registration.usable.entries.push_back(*std::move(entry));
    } else {
      row.merge({{"definition", nullptr},
                 {"reason", fmt::format("The tool cannot be used: {}.", entry.error().message())},
                 {"status", "unusable"},
                 {"unchecked", json::Array()}});
    }
  }
  return registration;
}

Result<> register_tools(Call& call) {
  Registration registration = SAYSO_TRY(read_registration(call));
  return call.answer(
      gate::Access::read,
      [list = std::move(registration.usable)](gate::Work& work) { return gate::register_tools(work, list); },
      [rows = std::move(registration.rows)](const Call& asker, const std::vector<gate::ToolStanding>& standings) {
        json::Array tools;
        auto standing = standings.begin();
        for (json::Object row : rows) {
          if (!row.contains("status")) {
            row.merge({{"reason", standing->reason}, {"status", gate::tool_statuses.of(standing->status)}});
            ++standing;
          }
          tools.emplace_back(std::move(row));
        }
        return json::Object{{"tools", std::move(tools)}, {"url", asker.services.public_url + "/tools"}};
      });
}

json::Object pin_json(const gate::ShownPin& shown) {
  const store::Pin& pin = shown.pin;
  json::Object row{{"accepted_at", format_instant(pin.accepted_at)},
                   {"accepted_by", pin.accepted_by},
                   {"agent", pin.key.agent},
                   {"change", nullptr},
                   {"definition", pin.accepted.text()},
                   {"server", pin.key.server},
                   {"tool", pin.key.tool}};
  if (pin.change) {
    row.set("change", json::Object{{"after", shown.offered},
                                   {"before", shown.accepted},
                                   {"definition", pin.change->definition.text()},
                                   {"seen_at", format_instant(pin.change->seen_at)}});
  }
  return row;
}

std::string cursor_after(const store::PinKey& key) {
  return to_base64(json::canonical(json::Array{key.agent, key.server, key.tool}), Base64::url_unpadded);
}

Result<store::PinKey> key_in_cursor(std::string_view cursor) {
  const json::Value parts = json::parse(from_base64(cursor, Base64::url_unpadded).value_or("")).value_or(nullptr);
  const json::Array* names = parts.if_array();
  if (names == nullptr || names->size() != 3 || !std::ranges::all_of(*names, &json::Value::if_string))
    return invalid("\"cursor\" cannot be " + in_quotes(cursor), "pass on the \"next\" of the page before");
  return store::PinKey{(*names)[0].as_string(), (*names)[1].as_string(), (*names)[2].as_string()};
}

Result<> list_pinned_tools(Call& call) {
  store::PinFilter filter{.agent = call.param("agent"), .server = call.param("server"), .tool = call.param("tool")};
  filter.only_held = SAYSO_TRY(switch_param(call, "state", "all", "held"));
  if (const auto cursor = call.param("cursor")) filter.after = SAYSO_TRY(key_in_cursor(*cursor));
  const auto limit = static_cast<std::size_t>(SAYSO_TRY(call.page_limit()));
  return call.answer(
      gate::Access::read, [filter, limit](gate::Work& work) { return gate::list_pins(work, filter, limit); },
      [](const Call&, const gate::PinPage& page) {
        json::Array tools;
        for (const gate::ShownPin& shown : page.pins) tools.emplace_back(pin_json(shown));
        return json::Object{{"next", page.has_more ? json::Value(cursor_after(page.pins.back().pin.key)) : nullptr},
                            {"tools", std::move(tools)}};
      });
}

Result<gate::Acceptance> read_acceptance(const json::Value& sent) {
  json::Fields change = SAYSO_TRY(json::Fields::of(sent, "a change", {"agent", "server", "tool", "definition"}));
  store::PinKey key;
  key.agent = SAYSO_TRY(take_name(change, "agent"));
  key.server = SAYSO_TRY(take_name(change, "server"));
  key.tool = SAYSO_TRY(take_name(change, "tool"));
  const std::string digest = SAYSO_TRY(change.string("definition", Action::max_name_bytes));
  const Digest definition = SAYSO_TRY(Digest::parse(digest));
  return gate::Acceptance{std::move(key), definition};
}

Result<> accept_tools(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"changes", "comment"}));
  const json::Array changes = SAYSO_TRY(take_tool_array(body, "changes"));
  std::vector<gate::Acceptance> acceptances;
  for (const json::Value& change : changes) acceptances.push_back(SAYSO_TRY(read_acceptance(change)));
  auto comment = SAYSO_TRY(body.optional_text("comment", Action::max_name_bytes));
  return call.answer(
      gate::Access::write,
      [acceptances = std::move(acceptances), comment = std::move(comment)](gate::Work& work) {
        return gate::accept_tools(work, acceptances, comment);
      },
      [](const Call&, const std::vector<store::Pin>& accepted) {
        json::Array tools;
        for (const store::Pin& pin : accepted) tools.emplace_back(pin_json({.pin = pin}));
        return json::Object{{"tools", std::move(tools)}};
      });
}

}  // namespace

std::span<const Route> pin_routes() {
  static const std::vector<Route> routes{
      {"POST", "/v1/mcp/tools", "register_tools", Audience::agent, register_tools, {}},
      {"GET",
       "/v1/mcp/tools",
       "list_tools",
       Audience::auditor,
       list_pinned_tools,
       {"state", "agent", "server", "tool", "cursor", "limit"}},
      {"POST", "/v1/mcp/tools/accept", "accept_tools", Audience::admin, accept_tools, {}},
  };
  return routes;
}

}  // namespace sayso::api
