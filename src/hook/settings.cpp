#include "hook/settings.hpp"

#include <fmt/format.h>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "client/http.hpp"
#include "files/files.hpp"
#include "hook/dialect.hpp"
#include "json/parse.hpp"

namespace sayso::hook {
namespace {

constexpr std::size_t max_settings_bytes = std::size_t{64} << 10U;
constexpr unsigned longest_wait_seconds = 86'400;

Result<Settings> settings_in(const std::filesystem::path& file) {
  const json::Value stored = json::parse(SAYSO_TRY(read_file(file, max_settings_bytes))).value_or(nullptr);
  Settings settings{.url = text_of(stored["url"]), .token = text_of(stored["token"])};
  if (settings.url.empty() || settings.token.empty()) {
    return invalid(fmt::format("{} is not JSON with a \"url\" and a \"token\"", file.string()),
                   "run `sayso hook install` again");
  }
  if (stored["ca_file"].if_string()) settings.ca_file = stored["ca_file"].as_string();
  return settings;
}

}  // namespace

Result<std::chrono::seconds> parse_wait(std::string_view text) {
  const auto seconds = parse_integer<unsigned>(text);
  if (!seconds || seconds > longest_wait_seconds) {
    return invalid(fmt::format("{} is not a number of seconds", in_quotes(text)),
                   fmt::format("give a whole number from 0 to {}", longest_wait_seconds));
  }
  return std::chrono::seconds(*seconds);
}

Result<Settings> load_settings(const Options& options) {
  if (options.config) return settings_in(*options.config);
  auto url = environment("SAYSO_URL");
  if (url) url->erase(url->find_last_not_of('/') + 1);
  if (const auto token = environment("SAYSO_TOKEN")) {
    return Settings{.url = url.value_or(std::string(client::default_gate_url)),
                    .token = *token,
                    .ca_file = environment("SAYSO_CA_FILE")};
  }
  const auto folder = xdg_folder("XDG_CONFIG_HOME", ".config");
  const std::filesystem::path file = folder ? *folder / "agents" / (options.host + ".json") : "";
  if (std::error_code absent; exists(file, absent)) {
    Settings stored = SAYSO_TRY(settings_in(file));
    // What was stored for one gate is never sent to another.
    if (url.value_or(stored.url) == stored.url) return stored;
  }
  return fail(Code::unauthenticated, "the hook has no agent's token for this gate",
              "run `sayso hook install`, or set SAYSO_URL and SAYSO_TOKEN");
}

Result<std::filesystem::path> state_folder() { return xdg_folder("XDG_STATE_HOME", ".local/state"); }

}  // namespace sayso::hook
