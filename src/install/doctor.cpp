#include "install/doctor.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "client/http.hpp"
#include "hook/stages.hpp"
#include "install/shell.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"

namespace sayso::install {
namespace {

constexpr int blocking_status = 2;

// A project's own settings can turn off the user's hooks.
Result<> check_switches(Host host, const std::filesystem::path& file) {
  if (std::error_code absent; host == Host::cursor && is_symlink(file, absent)) {
    return invalid(visible(file.string()) + " is a symbolic link, which Cursor ignores", "put a copy in its place");
  }
  std::vector<std::filesystem::path> files{file};
  if (host == Host::claude_code) {
    files.insert(files.end(), {".claude/settings.json", ".claude/settings.local.json"});
  }
  if (host == Host::gemini) files.emplace_back(".gemini/settings.json");
  for (const std::filesystem::path& path : files) {
    const Original original = SAYSO_TRY(Original::read(path));
    const auto settings = original.settings(syntax_of(host));
    if (const auto off = settings ? switch_against_hooks(host, settings->value()) : std::nullopt) {
      return std::unexpected(original.blame(invalid(*off + " turns the hook off", "remove that setting").error()));
    }
  }
  return {};
}

// The reason with which the hook blocks an agent that tries to remove it.
Result<std::string> reason_for_blocking(Host host, std::string command) {
  RE2::Replace(&command, R"( --wait \d+( \|\| exit 2)?$)", R"( --wait 0\1)");
  const json::Object call = shell_call(host, fmt::format("sayso hook uninstall {}", hosts.of(host)),
                                       "sayso-doctor-" + format_instant(wall_clock()), "/");
  const Finished finished = SAYSO_TRY(run_shell_line(command, json::canonical(call)));
  if (finished.status == blocking_status && !finished.output.empty()) return finished.output;
  const auto denial = denial_in(host, json::parse(finished.output).value_or(nullptr));
  if (finished.status == 0 && denial) return *denial;
  if (finished.status == 0) {
    return invalid("the hook did not block the call", "add `include: [preset:coding]` to the policy, and apply it");
  }
  return invalid(
      fmt::format("the hook ended with status {}: {}", finished.status, visible(shortened(finished.output, 300))),
      fmt::format("run `sayso hook install {}`", hosts.of(host)));
}

// Otherwise people would be asked about the probe.
Result<> withdraw_request(const std::string& reason, const std::filesystem::path& agent_file) {
  std::string id;
  RE2::PartialMatch(reason, "/requests/([0-9a-f]+)", &id);
  const hook::Settings settings = SAYSO_TRY(hook::load_settings({.config = agent_file}));
  client::GateUrl url = SAYSO_TRY(client::GateUrl::parse(settings.url));
  const client::Agent agent(
      SAYSO_TRY(client::http_transport({.url = std::move(url), .token = settings.token, .ca_file = settings.ca_file})));
  SAYSO_TRY(agent.cancel(id));
  return {};
}

Result<> check_denial(Host host, const std::string& command, const Home& home) {
  std::string reason = SAYSO_TRY(reason_for_blocking(host, command));
  if (reason.starts_with(hook::denied_opening)) return {};
  if (reason.starts_with(hook::held_opening)) {
    const bool is_withdrawn = withdraw_request(reason, home.agent_file(hosts.of(host))).has_value();
    return invalid("the policy asks a person about it, and should deny it",
                   fmt::format("add `include: [preset:coding]` to the policy{}",
                               is_withdrawn ? "" : ", and reject its request with `sayso review`"));
  }
  reason.erase(reason.find_last_not_of(".\n") + 1);
  return invalid("it was blocked, but not by the policy: " + visible(shortened(reason, 500)),
                 fmt::format("start the gate if it is down; `sayso hook install {}` mends the rest", hosts.of(host)));
}

Result<> check_failing_closed(Host host, std::string command) {
  if (!RE2::Replace(&command, " --config .* --wait ", " --config /dev/null --wait ")) {
    return invalid("the hook takes its gate from the environment, which a project can change",
                   fmt::format("run `sayso hook install {}`", hosts.of(host)));
  }
  SAYSO_TRY(reason_for_blocking(host, command));
  return {};
}

}  // namespace

std::vector<Check> examine_hook(Host host, const std::filesystem::path& file, const Home& home) {
  const std::string installed = "the hook is installed for every tool, in " + file.string();
  const auto original = Original::read(file);
  const auto command = original ? installed_hook(host, *original) : std::unexpected(original.error());
  if (!command) return {{installed, std::unexpected(command.error())}};
  if (!*command) return {};
  return {{installed, check_switches(host, file)},
          {"the gate denies a forbidden command, and the hook blocks it", check_denial(host, **command, home)},
          {"the hook blocks when it cannot ask the gate", check_failing_closed(host, **command)}};
}

}  // namespace sayso::install
