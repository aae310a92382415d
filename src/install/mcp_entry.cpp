#include "install/mcp_entry.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <functional>

#include "base/text.hpp"

namespace sayso::install {
namespace {

constexpr std::array<std::string_view, 9> connection_keys{"type", "command", "args",  "env",   "cwd",
                                                          "url",  "headers", "oauth", "caFile"};

using Rewrite = std::function<std::string(const std::string& placeholder)>;

json::Value with_placeholders(const json::Value& value, const Rewrite& rewrite) {
  if (const json::Object* members = value.if_object()) {
    json::Object object;
    for (const auto& [key, member] : *members) object.set(key, with_placeholders(member, rewrite));
    return object;
  }
  if (const json::Array* items = value.if_array()) {
    json::Array array;
    for (const json::Value& item : *items) array.push_back(with_placeholders(item, rewrite));
    return array;
  }
  if (!value.if_string()) return value;
  static const RE2 next(R"((?s)(.*?)(\$\{[^}]*\}?))");
  std::string text;
  re2::StringPiece rest(value.as_string());
  for (std::string before, placeholder; RE2::Consume(&rest, next, &before, &placeholder);) {
    text += before + rewrite(placeholder);
  }
  return text + std::string(rest.data(), rest.size());
}

}  // namespace

std::optional<std::string> obstacle_to_moving(const json::Value& entry, bool named) {
  static const RE2 loopback(R"(^https?://(localhost|127\.0\.0\.1|\[::1\])([:/]|$))");
  const std::string* url = entry["url"].if_string();
  if (!entry["command"].if_string() && url == nullptr) return "it has neither a command nor a url";
  const json::Value& type = entry["type"];
  if (type.if_string() && type != "stdio" && type != "http" && type != "streamable-http") {
    return fmt::format("the gateway does not speak {}", in_quotes(type.as_string()));
  }
  if (type.is_null() && url != nullptr && url->ends_with("/sse")) return "the gateway does not speak \"sse\"";
  for (const char* key : {"envFile", "headersHelper", "auth", "sandboxEnabled"}) {
    if (!entry[key].is_null() && entry[key] != false) return fmt::format("the gateway has no \"{}\"", key);
  }
  if (!entry["oauth"].is_null() && entry["oauth"]["tokenUrl"].is_null()) return "it signs in through a browser";
  const bool has_credentials =
      !entry["oauth"].is_null() || (!entry["headers"].is_null() && entry["headers"] != json::Object());
  if (url != nullptr && !named && !has_credentials && !RE2::PartialMatch(*url, loopback)) {
    return "it may sign in through a browser; if it does not, name it with --server";
  }
  return std::nullopt;
}

std::optional<std::string> preset_for(const json::Value& entry) {
  // The package, image, program or address of each server that has one.
  static constexpr std::pair<const char*, const char*> known[] = {
      {"@modelcontextprotocol/server-filesystem|mcp-server-filesystem|mcp/filesystem", "filesystem"},
      {R"(github-mcp-server|https://api\.githubcopilot\.com/mcp\b.*)", "github"},
      {"kubernetes-mcp-server", "kubernetes"},
      {"@modelcontextprotocol/server-memory|mcp-server-memory|mcp/memory", "memory"},
      {"@notionhq/notion-mcp-server|mcp/notion", "notion"},
      {"@playwright/mcp", "playwright"},
      {"@modelcontextprotocol/server-slack|mcp-server-slack|mcp/slack", "slack"}};
  const auto named_by = [](const json::Value& word, std::string_view before) -> std::optional<std::string> {
    for (const auto& [names, preset] : known) {
      if (word.if_string() && RE2::FullMatch(word.as_string(), fmt::format("({})?({})([@:].*)?", before, names)))
        return fmt::format("preset:{}", preset);
    }
    return std::nullopt;
  };
  if (auto preset = named_by(entry["command"].is_null() ? entry["url"] : entry["command"], ".*/")) return preset;
  // Any other path among the arguments may be a folder that some other server works on.
  constexpr std::string_view registry_or_package_folder = R"([\w-]+(\.[\w-]+)+/(.*/)?|.*/node_modules/(\.bin/)?)";
  for (const json::Value& word : elements_of(entry["args"])) {
    if (auto preset = named_by(word, registry_or_package_folder)) return preset;
  }
  return std::nullopt;
}

SplitEntry split_entry(const json::Object& entry, const std::vector<std::string>& gateway_command) {
  SplitEntry parts;
  json::Object variables;
  const Rewrite pass_on = [&](const std::string& placeholder) {
    const std::string name = fmt::format("MCP_VALUE_{}", variables.size() + 1);
    variables.set(name, placeholder);
    return "${" + name + "}";
  };
  for (const auto& [key, value] : entry) {
    if (std::ranges::count(connection_keys, key) > 0) {
      parts.upstream.set(key, with_placeholders(value, pass_on));
    } else {
      parts.client.set(key, value);
    }
  }
  if (entry.contains("type")) parts.client.set("type", "stdio");
  parts.client.set("command", gateway_command.front());
  parts.client.set("args", std::vector(gateway_command.begin() + 1, gateway_command.end()));
  if (!variables.empty()) parts.client.set("env", std::move(variables));
  return parts;
}

json::Object joined_entry(const SplitEntry& parts) {
  const json::Value client = parts.client;
  const Rewrite take_back = [&](const std::string& placeholder) {
    const json::Value& original = client["env"][placeholder.substr(2, placeholder.size() - 3)];
    return original.if_string() ? original.as_string() : placeholder;
  };
  json::Object entry = parts.client;
  for (const std::string_view key : connection_keys) entry.erase(key);
  entry.merge(with_placeholders(parts.upstream, take_back).as_object());
  return entry;
}

}  // namespace sayso::install
