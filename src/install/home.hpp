// Where a user's files and Sayso's programs are.
#pragma once

#include <filesystem>

#include "base/result.hpp"

namespace sayso::install {

// Every path is absolute, and fit to stand in another program's settings.
struct Home {
  std::filesystem::path folder, config, data, state;
  std::filesystem::path program;  // This one.

  [[nodiscard]] static Result<Home> find();

  [[nodiscard]] std::filesystem::path own_config() const { return config / "sayso"; }
  // An agent's token, with its gate's address.
  [[nodiscard]] std::filesystem::path agent_file(std::string_view name) const {
    return own_config() / "agents" / (std::string(name) + ".json");
  }
  [[nodiscard]] std::filesystem::path backups() const { return state / "sayso" / "backups"; }
};

// Made absolute. Refuses what JSON cannot hold, or a program would expand.
[[nodiscard]] Result<std::filesystem::path> lasting_path(const std::filesystem::path& path);

}  // namespace sayso::install
