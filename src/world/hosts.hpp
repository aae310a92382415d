// Where each coding agent is told of its hooks.
#pragma once

#include <filesystem>
#include <string_view>

namespace sayso::world {

// The user's own settings for `claude-code`, `codex`, `gemini` or `cursor`, or else the extension for Pi. The host's
// variable can move them.
[[nodiscard]] std::filesystem::path host_settings(std::string_view host, const std::filesystem::path& home);

// Whether a line of shell in such settings starts `sayso-hook` or `sayso hook`.
[[nodiscard]] bool runs_own_hook(std::string_view command);

}  // namespace sayso::world
