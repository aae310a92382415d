// Moving an MCP client's servers behind the gateway, and back.
#pragma once

#include <algorithm>

#include "base/names.hpp"
#include "install/plan.hpp"

namespace sayso::install {

enum class McpClient { claude_desktop, claude_code, cursor, vscode };
inline constexpr auto mcp_clients = names<McpClient>("claude-desktop", "claude-code", "cursor", "vscode");

// The user's own list of servers.
[[nodiscard]] std::filesystem::path config_file(McpClient client, const Home& home);

struct GatewayMove {
  std::vector<std::string> gate_flags;  // How `sayso mcp` reaches the gate.
  std::vector<std::string> servers;     // Empty means all that can be moved.

  [[nodiscard]] bool covers(const std::string& server) const {
    return servers.empty() || std::ranges::count(servers, server) > 0;
  }
};

// Each server keeps its name in the client, whose entry now starts the gateway. How to reach the server, credentials
// and all, moves to a private file. A server that the gateway cannot stand in for stays, with a warning.
[[nodiscard]] Result<Plan> plan_gateway(McpClient client, const Original& file, const GatewayMove& move,
                                        const Home& home);

// The built-in presets for the servers that are, or would be, behind the gateway.
[[nodiscard]] Result<std::vector<std::string>> presets_for(McpClient client, const Original& file,
                                                           const GatewayMove& move, const Home& home);

// Moves the entries back as they now are in the private files.
[[nodiscard]] Result<Plan> plan_gateway_removal(McpClient client, const Original& file, const Home& home);

}  // namespace sayso::install
