#include "mcp/settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "mcp/jsonrpc.hpp"
#include "mcp/mirrors.hpp"

namespace sayso::mcp {
namespace {

constexpr std::string_view own_variable_prefix = "SAYSO_";
constexpr std::array<std::string_view, 8> public_variables{"HOME", "LANG",   "LOGNAME", "PATH",
                                                           "PWD",  "TMPDIR", "SHELL",   "USER"};
// These only start the program that matters.
constexpr std::array<std::string_view, 14> launchers{"bun",  "bunx",   "deno",    "dlx",  "docker", "node", "npx",
                                                     "pipx", "python", "python3", "pnpm", "run",    "uv",   "uvx"};

// By its shape, so that a person's or another agent's is known too.
bool holds_token(std::string_view text) {
  constexpr std::size_t secret_letters = 43;
  for (const std::string_view start : {"sayso_agent_", "sayso_person_", "sayso_session_", "sayso_link_"}) {
    for (std::size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
      const std::string_view secret = text.substr(at + start.size(), secret_letters);
      if (secret.size() == secret_letters && is_word(secret, "-_")) return true;
    }
  }
  return false;
}

Environment without_own_variables(Environment environment) {
  std::erase_if(environment, [](const auto& variable) {
    return variable.first.starts_with(own_variable_prefix) || holds_token(variable.second);
  });
  return environment;
}

// A variable that the file hands to one server as a credential is not also inherited by the others.
Environment inheritable(const Environment& outer, const json::Object& entries) {
  std::string credentials;
  for (const auto& [name, entry] : entries) {
    for (const char* key : {"args", "env", "headers", "oauth", "url"}) credentials += json::canonical(entry[key]);
  }
  Environment inherited = without_own_variables(outer);
  std::erase_if(inherited, [&](const auto& variable) {
    const auto is_named = [&](const char* start) {
      return credentials.contains(start + variable.first + '}') || credentials.contains(start + variable.first + ":-");
    };
    return std::ranges::count(public_variables, variable.first) == 0 && (is_named("${") || is_named("${env:"));
  });
  return inherited;
}

Result<std::string> variable_value(std::string_view reference, const Environment& outer) {
  if (reference.starts_with("env:")) reference.remove_prefix(4);
  const std::size_t joint = reference.find(":-");
  const std::string name(reference.substr(0, joint));
  if (name.starts_with(own_variable_prefix)) {
    return invalid(fmt::format("it refers to {}", in_quotes(name)), "Sayso's own variables never reach a server");
  }
  const auto found = outer.find(name);
  const bool has_default = joint != std::string_view::npos;
  if (found != outer.end() && !(has_default && found->second.empty())) return found->second;
  if (has_default) return std::string(reference.substr(joint + 2));
  return invalid(fmt::format("the variable {} is not set", in_quotes(name)),
                 "set it in the gateway's environment, or write the value in the file");
}

// Values are never quoted back, because they may be credentials.
class EntryReader {
 public:
  EntryReader(const json::Value& entry, const Environment& outer) : entry_(entry), outer_(outer) {}

  [[nodiscard]] Result<LocalServer> local(Environment inherited) const {
    if (!entry_["envFile"].is_null()) return invalid(R"("envFile" is not supported)", R"(list them under "env")");
    if (!entry_["args"].is_null() && !entry_["args"].if_array()) {
      return invalid(R"("args" is not an array)", "write each argument as a string of its own");
    }
    LocalServer server{.environment = std::move(inherited)};
    server.command.push_back(SAYSO_TRY(text(entry_["command"], "command")));
    for (const json::Value& word : elements_of(entry_["args"])) server.command.push_back(SAYSO_TRY(text(word, "args")));
    const net::Pairs variables = SAYSO_TRY(pairs("env"));
    for (const auto& [name, value] : variables) {
      if (name.empty() || name.contains('=') || name.starts_with(own_variable_prefix)) {
        return invalid(fmt::format("a server cannot be given the variable {}", in_quotes(name)), "remove it");
      }
      server.environment[name] = value;
    }
    server.folder = SAYSO_TRY(optional_text(entry_["cwd"], "cwd"));
    return server;
  }

  [[nodiscard]] Result<RemoteServer> remote() const {
    RemoteServer server;
    server.url = SAYSO_TRY(url(entry_["url"], "url"));
    server.headers = SAYSO_TRY(pairs("headers"));
    for (const auto& [name, value] : server.headers) {
      if (!is_header_name(name) || value.find_first_of("\r\n") != std::string::npos) {
        return invalid(fmt::format("the header {} cannot be sent", in_quotes(name)),
                       "keep spaces out of its name, and line breaks out of its value");
      }
    }
    server.ca_file = SAYSO_TRY(optional_text(entry_["caFile"], "caFile"));
    if (const json::Value& oauth = entry_["oauth"]; !oauth.is_null()) {
      OAuthClient& client = server.oauth.emplace();
      client.token_url = SAYSO_TRY(url(oauth["tokenUrl"], "oauth.tokenUrl"));
      client.id = SAYSO_TRY(text(oauth["clientId"], "oauth.clientId"));
      client.secret = SAYSO_TRY(text(oauth["clientSecret"], "oauth.clientSecret"));
      client.scope = SAYSO_TRY(optional_text(oauth["scope"], "oauth.scope"));
    }
    return server;
  }

 private:
  [[nodiscard]] Result<std::string> text(const json::Value& value, std::string_view key) const {
    if (value.if_number() || value.if_bool()) return json::canonical(value);
    if (!value.if_string() || value.as_string().contains('\0')) {
      return invalid(fmt::format("{} is missing, or is not text", in_quotes(key)), "give it as a string");
    }
    std::string filled;
    std::string_view rest = value.as_string();
    for (;;) {
      const std::size_t start = rest.find("${");
      const std::size_t end = rest.find('}', start);
      if (end == std::string_view::npos) return filled.append(rest);
      filled += rest.substr(0, start);
      filled += SAYSO_TRY(variable_value(rest.substr(start + 2, end - start - 2), outer_));
      rest.remove_prefix(end + 1);
    }
  }

  [[nodiscard]] Result<std::optional<std::string>> optional_text(const json::Value& value, std::string_view key) const {
    if (value.is_null()) return std::nullopt;
    return SAYSO_TRY(text(value, key));
  }

  [[nodiscard]] Result<std::string> url(const json::Value& value, std::string_view key) const {
    std::string address = SAYSO_TRY(text(value, key));
    if (address.starts_with("https://") || address.starts_with("http://")) return address;
    return invalid(fmt::format("{} is not an HTTP address", in_quotes(key)), "write it like https://example.com/mcp");
  }

  [[nodiscard]] Result<net::Pairs> pairs(std::string_view key) const {
    if (!entry_[key].is_null() && !entry_[key].if_object()) {
      return invalid(fmt::format("{} is not an object", in_quotes(key)), R"(write it like {"NAME": "value"})");
    }
    net::Pairs read;
    for (const auto& [name, value] : members_of(entry_[key])) read.emplace_back(name, SAYSO_TRY(text(value, name)));
    return read;
  }

  const json::Value& entry_;
  const Environment& outer_;
};

Result<ServerSettings> read_server(std::string_view name, const json::Value& entry, const Environment& outer,
                                   const Environment& inherited) {
  if (entry["type"] == "sse") {
    return invalid("the HTTP+SSE transport is not supported", R"(use the server's streamable HTTP address)");
  }
  if (entry["command"].is_null() == entry["url"].is_null()) {
    return invalid(R"(it needs either "command" or "url")", "give one of them");
  }
  for (const char* key : {"roots", "disabled"}) {
    if (entry[key].is_null() || entry[key].if_bool()) continue;
    return invalid(fmt::format("{} is not true or false", in_quotes(key)), "write it without quotes");
  }
  ServerSettings server{.name = server_name(name)};
  if (entry["roots"].if_bool()) server.takes_roots = entry["roots"].as_bool();
  const EntryReader reader(entry, outer);
  if (entry["url"].is_null()) {
    server.place = SAYSO_TRY(reader.local(inherited));
  } else {
    server.place = SAYSO_TRY(reader.remote());
  }
  return server;
}

// Without a folder, a version or an extension; a file called `index` or `main` is named for its project.
std::string program_name(const std::string& word) {
  std::filesystem::path path(word.substr(0, word.find_first_of("@=:", word.rfind('/') + 2)));
  constexpr std::array<std::string_view, 6> generic{"index", "main", "dist", "build", "src", "bin"};
  while (path.has_parent_path() && path != path.root_path() && std::ranges::count(generic, path.stem().string()) > 0) {
    path = path.parent_path();
  }
  return path.stem().string();
}

}  // namespace

Result<std::vector<ServerSettings>> read_servers(std::string_view text, const Environment& outer,
                                                 const std::optional<std::string>& only) {
  const json::Value document = SAYSO_TRY(json::parse(text));
  const json::Object& entries = members_of(document[document["mcpServers"].is_null() ? "servers" : "mcpServers"]);
  const Environment inherited = inheritable(outer, entries);
  std::vector<ServerSettings> servers;
  std::vector<std::string_view> names;
  for (const auto& [name, entry] : entries) {
    if (entry["disabled"] == true) continue;
    names.emplace_back(name);
    if (only && name != *only) continue;
    auto server = read_server(name, entry, outer, inherited);
    if (!server) {
      return invalid(fmt::format("the server {}: {}", in_quotes(name), server.error().cause), server.error().remedy);
    }
    if (std::ranges::count(servers, server->name, &ServerSettings::name) > 0) {
      return invalid(fmt::format("two servers would both be called {}", in_quotes(server->name)), "rename one");
    }
    servers.push_back(*std::move(server));
  }
  if (names.empty()) return invalid("it names no server", R"(list them under "mcpServers")");
  if (servers.empty()) return invalid(fmt::format("it has no server {}", in_quotes(*only)), suggest(*only, names));
  return servers;
}

Result<std::vector<ServerSettings>> load_servers(const std::filesystem::path& file,
                                                 const std::optional<std::string>& only) {
  auto servers = read_servers(SAYSO_TRY(read_file(file)), own_environment(), only);
  if (!servers) servers.error().cause = fmt::format("{}: {}", visible(file.string()), servers.error().cause);
  return servers;
}

ServerSettings server_of_command(std::vector<std::string> words) {
  const auto telling = std::ranges::find_if(words, [](const std::string& word) {
    const bool is_variable = std::ranges::none_of(word.substr(0, word.find('=')),
                                                  [](unsigned char byte) { return std::islower(byte) != 0; });
    return !word.starts_with('-') && !is_variable && std::ranges::count(launchers, program_name(word)) == 0;
  });
  std::string name = server_name(telling == words.end() ? "" : program_name(*telling));
  return {.name = std::move(name),
          .place = LocalServer{.command = std::move(words), .environment = without_own_variables(own_environment())}};
}

std::string server_name(std::string_view wanted) {
  std::string name;
  for (const char byte : wanted) {
    const bool is_kept = is_alnum(byte) || byte == '.' || (byte == '_' && !name.ends_with('_'));
    name += is_kept ? byte : '-';
  }
  if (name.ends_with('_')) name.back() = '-';
  return name.empty() ? "server" : name;
}

std::string exposed_name(std::string_view server, std::string_view name, std::size_t server_count) {
  return server_count == 1 ? std::string(name) : fmt::format("{}__{}", server, name);
}

Environment own_environment() {
  Environment variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    if (const std::size_t joint = text.find('='); joint != std::string_view::npos) {
      variables.emplace(text.substr(0, joint), text.substr(joint + 1));
    }
  }
  return variables;
}

std::string place_of(const ServerSettings& server) {
  const auto* local = std::get_if<LocalServer>(&server.place);
  if (!local) return std::get<RemoteServer>(server.place).url;
  std::error_code removed;
  const std::filesystem::path folder = std::filesystem::current_path(removed) / local->folder.value_or("");
  return fmt::format("{}{}{}", folder.string(), '\0', fmt::join(local->command, std::string_view("\0", 1)));
}

Result<> check_no_token(const ServerSettings& server) {
  std::vector<std::string> handed{place_of(server)};
  if (const auto* local = std::get_if<LocalServer>(&server.place)) {
    for (const auto& [name, value] : local->environment) handed.push_back(value);
  } else {
    const auto& remote = std::get<RemoteServer>(server.place);
    for (const auto& [name, value] : remote.headers) handed.push_back(value);
    const OAuthClient client = remote.oauth.value_or(OAuthClient());
    handed.insert(handed.end(), {client.token_url, client.id, client.secret, client.scope.value_or("")});
  }
  if (std::ranges::none_of(handed, holds_token)) return {};
  return invalid(fmt::format("the server {} would be given a Sayso token", in_quotes(server.name)),
                 "give it a credential of its own");
}

}  // namespace sayso::mcp
