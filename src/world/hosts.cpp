#include "world/hosts.hpp"

#include "files/files.hpp"

namespace sayso::world {

std::filesystem::path host_settings(std::string_view host, const std::filesystem::path& home) {
  if (host == "claude-code") return folder_from("CLAUDE_CONFIG_DIR", home / ".claude") / "settings.json";
  if (host == "codex") return folder_from("CODEX_HOME", home / ".codex") / "hooks.json";
  if (host == "gemini") return folder_from("GEMINI_CLI_HOME", home) / ".gemini/settings.json";
  if (host == "cursor") return home / ".cursor/hooks.json";
  return folder_from("PI_CODING_AGENT_DIR", home / ".pi/agent") / "extensions/sayso.ts";
}

bool runs_own_hook(std::string_view command) {
  std::string program;
  for (char quote = '\0'; !command.empty() && (quote != '\0' || command.front() != ' '); command.remove_prefix(1)) {
    const char next = command.front();
    if (quote == '\0' && next == '\\' && command.size() > 1) {
      command.remove_prefix(1);
      program += command.front();
    } else if (quote == '\0' ? next == '\'' || next == '"' : next == quote) {
      quote = quote == '\0' ? next : '\0';
    } else {
      program += next;
    }
  }
  const std::filesystem::path name = std::filesystem::path(program).filename();
  return (name == "sayso-hook" && command.starts_with(' ')) || (name == "sayso" && command.starts_with(" hook "));
}

}  // namespace sayso::world
