// One server's entry in an MCP client's settings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "json/value.hpp"

namespace sayso::install {

// Why the gateway cannot stand in for this server, if it cannot. One that was `named` is known to need no browser.
[[nodiscard]] std::optional<std::string> obstacle_to_moving(const json::Value& entry, bool named);

struct SplitEntry {
  json::Object upstream;  // How to reach the server, for the gateway's file.
  json::Object client;    // The client's own options, and the command that starts the gateway.
};

// Each `${…}` is left for the client to fill in, as before, and reaches the gateway in a variable.
[[nodiscard]] SplitEntry split_entry(const json::Object& entry, const std::vector<std::string>& gateway_command);

// The reverse.
[[nodiscard]] json::Object joined_entry(const SplitEntry& parts);

// The built-in preset for the server that the entry starts or calls, if there is one.
[[nodiscard]] std::optional<std::string> preset_for(const json::Value& entry);

}  // namespace sayso::install
