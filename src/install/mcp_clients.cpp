#include "install/mcp_clients.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "install/mcp_entry.hpp"

namespace sayso::install {
namespace {

Syntax config_syntax(McpClient client) {
  return client == McpClient::vscode || client == McpClient::cursor ? Syntax::with_comments_and_last_commas
                                                                    : Syntax::json;
}

struct Server {
  JsonPath path;
  std::string name;
  std::string project;  // Claude Code keeps each project's servers in the user's file too.
};

std::vector<Server> servers_in(const SettingsText& settings) {
  std::vector<Server> servers;
  const auto add_group = [&](const JsonPath& group, const std::string& project) {
    if (!settings.at(group).if_object()) return;
    for (const auto& [name, entry] : settings.at(group).as_object()) {
      servers.emplace_back(group, name, project).path.emplace_back(name);
    }
  };
  for (const JsonPath& group : {JsonPath{"mcpServers"}, JsonPath{"servers"}, JsonPath{"mcp", "servers"}})
    add_group(group, "");
  if (const json::Object* projects = settings.value()["projects"].if_object()) {
    for (const auto& [project, entry] : *projects) add_group({"projects", project, "mcpServers"}, project);
  }
  return servers;
}

// The arguments, if the entry starts `sayso mcp`.
std::vector<std::string> gateway_arguments(const json::Value& entry) {
  const json::Array* args = entry["args"].if_array();
  if (!entry["command"].if_string() || std::filesystem::path(entry["command"].as_string()).filename() != "sayso" ||
      args == nullptr || args->empty() || args->front() != "mcp" ||
      !std::ranges::all_of(*args, &json::Value::if_string)) {
    return {};
  }
  return entry["args"].as_strings();
}

// Where an entry that was moved has gone.
struct Moved {
  std::string file;
  std::string name;
};

std::optional<Moved> moved_to(const json::Value& entry, const Home& home) {
  const std::vector<std::string> args = gateway_arguments(entry);
  if (args.size() < 5 || args[1] != "--config" || args[3] != "--only" ||
      std::filesystem::path(args[2]).parent_path() != home.own_config() / "mcp") {
    return std::nullopt;
  }
  return Moved{.file = args[2], .name = args[4]};
}

// Names are unique only within one list of servers, so each list has a file.
std::string private_file(McpClient client, const Original& file, const Server& server, const Home& home) {
  std::string name(mcp_clients.of(client));
  if (std::error_code other; !server.project.empty() || !equivalent(file.path(), config_file(client, home), other)) {
    name += "-" + to_hex(Digest::of(file.path().string() + '\n' + server.project).bytes()).substr(0, 8);
  }
  return home.own_config() / "mcp" / (name + ".json");
}

// The gateway's files, read once each and edited in memory.
class PrivateFiles {
 public:
  Result<SettingsText*> open(const std::string& path) {
    if (!files_.contains(path)) {
      const Original original = SAYSO_TRY(Original::read(path));
      files_.emplace(path, std::pair(original, SAYSO_TRY(original.settings(Syntax::json))));
    }
    return &files_.at(path).second;
  }

  [[nodiscard]] Result<Plan> changes(const Home& home) const {
    Plan plan;
    for (const auto& [path, file] : files_) {
      const bool is_empty = file.second.at({"mcpServers"}) == json::Object();
      plan.add(SAYSO_TRY(file.first.changed_to(is_empty ? Contents() : file.second.text(), home, Syntax::json)));
    }
    return plan;
  }

 private:
  std::map<std::string, std::pair<Original, SettingsText>> files_;
};

Result<> check_named(const std::vector<std::string>& named, const std::vector<Server>& servers) {
  std::vector<std::string_view> known;
  known.reserve(servers.size());
  for (const Server& server : servers) known.emplace_back(server.name);
  if (known.empty()) return invalid("it lists no MCP servers", "add one first, or name another file with --file");
  for (const std::string& name : named) {
    if (std::ranges::count(known, name) == 0)
      return invalid("it has no server " + in_quotes(name), suggest(name, known));
  }
  return {};
}

// Key by key, so that the comments and the order of those that stay are kept.
Result<> rewrite_entry(SettingsText& settings, const Server& server, const json::Object& wanted) {
  const auto member = [&](const std::string& key) {
    JsonPath path = server.path;
    path.emplace_back(key);
    return path;
  };
  const json::Object old = settings.at(server.path).as_object();
  for (const auto& [key, value] : wanted) SAYSO_TRY(settings.set(member(key), value));
  for (const auto& [key, value] : old) {
    if (!wanted.contains(key)) SAYSO_TRY(settings.remove(member(key)));
  }
  return {};
}

}  // namespace

std::filesystem::path config_file(McpClient client, const Home& home) {
  switch (client) {
    case McpClient::claude_desktop:
      return home.config / "Claude/claude_desktop_config.json";
    case McpClient::claude_code:
      return folder_from("CLAUDE_CONFIG_DIR", home.folder) / ".claude.json";
    case McpClient::cursor:
      return home.folder / ".cursor/mcp.json";
    case McpClient::vscode:
      break;
  }
  return home.config / "Code/User/mcp.json";
}

Result<Plan> plan_gateway(McpClient client, const Original& file, const GatewayMove& move, const Home& home) {
  if (!file.contents()) {
    return invalid("there is no file " + visible(file.path().string()),
                   "name the client's list of servers with --file");
  }
  SettingsText settings = SAYSO_TRY(file.settings(config_syntax(client)));
  const std::vector<Server> servers = servers_in(settings);
  if (const auto named = check_named(move.servers, servers); !named) return std::unexpected(file.blame(named.error()));

  const auto command_for = [&](const Moved& place) {
    std::vector<std::string> words{home.program, "mcp", "--config", place.file, "--only", place.name};
    words.insert(words.end(), move.gate_flags.begin(), move.gate_flags.end());
    return words;
  };
  Plan plan;
  PrivateFiles files;
  for (const Server& server : servers) {
    if (!move.covers(server.name)) continue;
    const json::Value entry = settings.at(server.path);
    if (const auto moved = moved_to(entry, home)) {
      // The program or the gate may be elsewhere by now.
      json::Object renewed = entry.as_object();
      renewed.merge(split_entry({}, command_for(*moved)).client);
      SAYSO_TRY(rewrite_entry(settings, server, renewed));
    } else if (const auto obstacle = obstacle_to_moving(entry, !move.servers.empty())) {
      plan.warnings.push_back(fmt::format("{} stays outside the gate: {}.", in_quotes(server.name), *obstacle));
    } else if (gateway_arguments(entry).empty()) {
      const Moved place{.file = private_file(client, file, server, home), .name = server.name};
      const SplitEntry parts = split_entry(entry.as_object(), command_for(place));
      SettingsText* upstreams = SAYSO_TRY(files.open(place.file));
      SAYSO_TRY(upstreams->set({"mcpServers", place.name}, parts.upstream));
      SAYSO_TRY(rewrite_entry(settings, server, parts.client));
    }
  }
  if (std::ranges::all_of(servers,
                          [&](const Server& server) { return gateway_arguments(settings.at(server.path)).empty(); })) {
    return invalid(fmt::format("no server can be moved. {}", fmt::join(plan.warnings, " ")), "");
  }
  plan.add(SAYSO_TRY(files.changes(home)));
  plan.add(SAYSO_TRY(file.changed_to(settings.text(), home, config_syntax(client))));
  return plan;
}

Result<std::vector<std::string>> presets_for(McpClient client, const Original& file, const GatewayMove& move,
                                             const Home& home) {
  const SettingsText settings = SAYSO_TRY(file.settings(config_syntax(client)));
  PrivateFiles files;
  std::vector<std::string> presets;
  for (const Server& server : servers_in(settings)) {
    json::Value entry = settings.at(server.path);
    const auto moved = moved_to(entry, home);
    if (!move.covers(server.name) || (!moved && obstacle_to_moving(entry, !move.servers.empty()))) continue;
    if (moved) entry = SAYSO_TRY(files.open(moved->file))->at({"mcpServers", moved->name});
    if (auto preset = preset_for(entry); preset && std::ranges::count(presets, *preset) == 0)
      presets.push_back(*std::move(preset));
  }
  return presets;
}

Result<Plan> plan_gateway_removal(McpClient client, const Original& file, const Home& home) {
  SettingsText settings = SAYSO_TRY(file.settings(config_syntax(client)));
  PrivateFiles files;
  std::vector<Moved> returned;
  for (const Server& server : servers_in(settings)) {
    const json::Value entry = settings.at(server.path);
    const auto moved = moved_to(entry, home);
    if (!moved) continue;
    const json::Value& upstream = SAYSO_TRY(files.open(moved->file))->at({"mcpServers", moved->name});
    if (!upstream.if_object()) {
      return invalid(fmt::format("{} no longer has the server {}", visible(moved->file), in_quotes(moved->name)),
                     "put it back from a backup in " + visible(home.backups().string()));
    }
    SAYSO_TRY(rewrite_entry(settings, server, joined_entry({upstream.as_object(), entry.as_object()})));
    returned.push_back(*moved);
  }
  if (returned.empty()) return Plan();
  for (const Moved& moved : returned) {
    SettingsText* upstreams = SAYSO_TRY(files.open(moved.file));
    const JsonPath path{"mcpServers", moved.name};
    if (!upstreams->at(path).is_null()) SAYSO_TRY(upstreams->remove(path));
  }

  // The backup has the old layout, but would also bring back a credential that has been replaced since.
  const std::string before = file.before_install(home).value_or(Contents()).value_or("");
  const auto earlier = SettingsText::parse(before, config_syntax(client));
  const bool means_the_same = earlier && earlier->value() == settings.value();
  Plan plan = SAYSO_TRY(file.changed_to(means_the_same ? before : settings.text(), home, config_syntax(client)));
  plan.add(SAYSO_TRY(files.changes(home)));
  return plan;
}

}  // namespace sayso::install
