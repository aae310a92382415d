#include "cli/install.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/enrolment.hpp"
#include "install/doctor.hpp"
#include "install/hooks.hpp"
#include "install/mcp_clients.hpp"
#include "install/shell.hpp"

namespace sayso::cli {
namespace {

struct InstallFlags {
  std::string target;  // A host or a client.
  std::optional<std::string> file;
  std::vector<std::string> servers;
  EnrolmentFlags enrolment;
  bool presets = false;
  bool yes = false;
  bool dry_run = false;
};

// What is said once a plan has been carried out.
using Closing = std::function<Lines()>;

Lines plan_lines(const install::Plan& plan) {
  Lines lines;
  for (const install::Step& step : plan.steps) {
    lines.push_back("• " + bold(step.summary).prose());
    for (const std::string& row : step.diff) {
      Style style = Style::dim;
      if (row.starts_with('+')) style = Style::good;
      if (row.starts_with('-')) style = Style::bad;
      std::string spaced;
      for (const char letter : row) spaced += letter == '\t' ? std::string(4, ' ') : std::string(1, letter);
      lines.push_back(spaces(4) + Line(spaced, style).exact());
    }
  }
  for (const std::string& warning : plan.warnings) {
    lines.push_back(Line("warning: ", Style::warning) + Line(warning).prose());
  }
  return lines;
}

json::Object plan_json(const install::Plan& plan, bool done) {
  json::Array steps;
  for (const install::Step& step : plan.steps) {
    steps.emplace_back(json::Object{{"summary", step.summary}, {"diff", step.diff}});
  }
  return {{"done", done}, {"steps", std::move(steps)}, {"warnings", plan.warnings}};
}

Result<> carry_out(const Console& console, const InstallFlags& flags, const install::Plan& plan,
                   const Closing& closing) {
  if (!console.wants_json()) SAYSO_TRY(Console::print(plan_lines(plan)));
  if (plan.steps.empty()) return console.report(plan_json(plan, true), {"There is nothing to change."});
  if (flags.dry_run) return console.report(plan_json(plan, false), {"Nothing was changed."});
  if (!flags.yes) {
    const auto dialogue = console.wants_json() ? std::nullopt : Dialogue::open();
    if (!dialogue) return invalid("nothing was changed, since there is nobody to ask", "add --yes to go ahead");
    if (SAYSO_TRY(dialogue->choose("Go ahead?", {"yes", "no"})) != "yes") return invalid("nothing was changed", "");
  }
  for (const install::Step& step : plan.steps) {
    if (auto done = step.perform(); !done) {
      done.error().cause = fmt::format("stopped at \"{}\": {}", step.summary, done.error().cause);
      return done;
    }
  }
  return console.report(plan_json(plan, true), console.wants_json() ? Lines() : closing());
}

Result<install::Plan> offered_service(const Console& console, const InstallFlags& flags, const Enrolment& gate) {
  if (flags.enrolment.service) return gate.plan_service();
  const auto dialogue = Dialogue::open();
  if (!dialogue || console.wants_json() || flags.yes || flags.dry_run || flags.enrolment.no_service ||
      gate.serve_command().empty() || gate.is_answering()) {
    return install::Plan();
  }
  const auto answer = SAYSO_TRY(dialogue->choose(
      "With the gate down, every call is blocked. Run it as a systemd user service, also after a reboot?",
      {"no", "yes"}));
  return answer == "yes" ? gate.plan_service() : install::Plan();
}

Lines closing_lines(const Enrolment& gate, Lines lines) {
  if (!gate.serve_command().empty() && !gate.is_answering()) {
    lines.emplace_back("Every call is blocked until the gate runs. Start it with:", Style::warning);
    lines.emplace_back("  " + install::shell_line(gate.serve_command()));
    lines.emplace_back("Then decide with `sayso review`.");
  } else if (const auto link = gate.sign_in_link()) {
    lines.emplace_back("Decide with `sayso review`, or in the inbox. This link signs you in, once:");
    lines.emplace_back("  " + *link);
  }
  return lines;
}

std::string undo_command(std::string_view group, const InstallFlags& flags) {
  std::vector<std::string> words{"sayso", std::string(group), "uninstall", flags.target};
  if (flags.file) words.insert(words.end(), {"--file", *flags.file});
  return install::shell_line(words);
}

// The host's own file is planned first, so that a fault in it is found before anything is asked, and changed last, so
// that it never points at a gate that is not ready.
Result<> finish_install(const Console& console, const InstallFlags& flags, const Enrolment& gate, install::Plan plan,
                        install::Plan own_file, const Lines& advice) {
  plan.add(SAYSO_TRY(offered_service(console, flags, gate)));
  plan.add(std::move(own_file));
  return carry_out(console, flags, plan, [&] { return closing_lines(gate, advice); });
}

Result<> install_hook(const Console& console, const GateChoice& choice, const InstallFlags& flags) {
  const install::Host host = install::hosts.parse(flags.target).value();
  const install::Home home = SAYSO_TRY(install::Home::find());
  const auto file = SAYSO_TRY(install::Original::read(flags.file.value_or(settings_file(host, home))));
  const std::filesystem::path agent_file = home.agent_file(flags.target);
  install::Plan hook = SAYSO_TRY(plan_hook(host, file, agent_file, home));
  const Enrolment gate = SAYSO_TRY(Enrolment::choose(choice, flags.enrolment, home));
  install::Plan enrolment = SAYSO_TRY(gate.plan(flags.target, agent_file, TokenForm::with_address, {"preset:coding"}));
  return finish_install(
      console, flags, gate, std::move(enrolment), std::move(hook),
      {Line(fmt::format("Installed. Restart {}{}. `sayso doctor` proves that the hook blocks, and `{}` undoes this.",
                        flags.target, host == install::Host::codex ? ", and trust the hook under /hooks" : "",
                        undo_command("hook", flags)))
           .prose()});
}

std::optional<std::string> remark_on_presets(const std::vector<std::string>& presets, const InstallFlags& flags,
                                             const install::Home& home) {
  if (presets.empty()) return flags.presets ? std::optional("None of these servers has a preset.") : std::nullopt;
  if (!flags.presets) {
    return fmt::format("Give --presets to include {}, so that reads pass unasked.", fmt::join(presets, " and "));
  }
  if (std::error_code absent;
      std::ranges::count(presets, "preset:filesystem") > 0 && exists(home.agent_file("gemini"), absent)) {
    return "Gemini CLI has a `write_file` too, which will now ask each time. To spare it, include "
           "`{from: preset:filesystem, without: [write_file]}` instead.";
  }
  return std::nullopt;
}

Result<> install_gateway(const Console& console, const GateChoice& choice, const InstallFlags& flags) {
  const install::McpClient client = install::mcp_clients.parse(flags.target).value();
  const install::Home home = SAYSO_TRY(install::Home::find());
  const auto file = SAYSO_TRY(install::Original::read(flags.file.value_or(config_file(client, home))));
  const Enrolment gate = SAYSO_TRY(Enrolment::choose(choice, flags.enrolment, home));
  const std::string agent = flags.target + "-mcp";
  const std::filesystem::path token_file = home.agent_file(agent).replace_extension(".token");
  install::GatewayMove move{.gate_flags = {"--token-file", token_file, "--url", gate.endpoint().url.text()},
                            .servers = flags.servers};
  if (const auto& ca_file = gate.endpoint().ca_file)
    move.gate_flags.insert(move.gate_flags.end(), {"--ca-file", *ca_file});
  install::Plan gateway = SAYSO_TRY(plan_gateway(client, file, move, home));
  const std::vector<std::string> presets = SAYSO_TRY(presets_for(client, file, move, home));
  install::Plan enrolment =
      SAYSO_TRY(gate.plan(agent, token_file, TokenForm::alone, flags.presets ? presets : std::vector<std::string>()));
  if (auto remark = remark_on_presets(presets, flags, home)) gateway.warnings.push_back(*std::move(remark));
  return finish_install(console, flags, gate, std::move(enrolment), std::move(gateway),
                        {Line(fmt::format("Installed. Restart {}. A tool that the policy does not list asks every "
                                          "time: draft a policy with `sayso policy init`. `{}` puts the servers back.",
                                          flags.target, undo_command("mcp", flags)))
                             .prose()});
}

Lines after_removal() {
  return {
      Line("Removed. The gate, its policy and the agent stay. `sayso agent remove` ends the agent's token.").prose()};
}

Result<> uninstall_hook(const Console& console, const GateChoice& /*choice*/, const InstallFlags& flags) {
  const install::Host host = install::hosts.parse(flags.target).value();
  const install::Home home = SAYSO_TRY(install::Home::find());
  const auto file = SAYSO_TRY(install::Original::read(flags.file.value_or(settings_file(host, home))));
  return carry_out(console, flags, SAYSO_TRY(plan_hook_removal(host, file, home)), after_removal);
}

Result<> uninstall_gateway(const Console& console, const GateChoice& /*choice*/, const InstallFlags& flags) {
  const install::McpClient client = install::mcp_clients.parse(flags.target).value();
  const install::Home home = SAYSO_TRY(install::Home::find());
  const auto file = SAYSO_TRY(install::Original::read(flags.file.value_or(config_file(client, home))));
  return carry_out(console, flags, SAYSO_TRY(plan_gateway_removal(client, file, home)), after_removal);
}

Result<> examine_hooks(const Console& console, const InstallFlags& flags) {
  const install::Home home = SAYSO_TRY(install::Home::find());
  Lines lines;
  json::Array checks;
  std::size_t failures = 0;
  for (const std::string_view name : install::hosts.all) {
    if (!flags.target.empty() && flags.target != name) continue;
    const install::Host host = install::hosts.parse(name).value();
    for (const auto& [claim, outcome] : examine_hook(host, flags.file.value_or(settings_file(host, home)), home)) {
      lines.push_back((outcome ? Line("ok   ", Style::good) : Line("FAIL ", Style::bad)) +
                      (bold(name) + ": " + claim).prose());
      if (!outcome) lines.push_back(spaces(5) + Line(outcome.error().message()).prose());
      if (!outcome) ++failures;
      checks.emplace_back(json::Object{{"host", name},
                                       {"check", claim},
                                       {"ok", outcome.has_value()},
                                       {"detail", outcome ? json::Value() : outcome.error().message()}});
    }
  }
  if (checks.empty()) {
    return invalid("no hook is installed, and only hooks are checked",
                   "run `sayso hook install " + (flags.target.empty() ? "HOST" : flags.target) + "`");
  }
  SAYSO_TRY(console.report(json::Object{{"checks", std::move(checks)}}, lines));
  return failures == 0 ? Result<>() : invalid(counted(failures, "check") + " failed", "");
}

// What `hook` and `mcp` have in common.
struct Installer {
  std::string placeholder;
  std::span<const std::string_view> targets;
  std::shared_ptr<InstallFlags> flags = std::make_shared<InstallFlags>();

  [[nodiscard]] Command add(const Command& group, const std::string& name, const std::string& summary,
                            Command::Texts examples) const {
    return group.add(name, summary, examples)
        .choice(placeholder, fmt::format("{}", fmt::join(targets, ", ")), targets, into(flags->target))
        .mandatory()
        .option("--file", "FILE", "Its settings, if not your own usual ones", flags->file)
        .flag("-y,--yes", "Go ahead without asking", flags->yes)
        .flag("--dry-run", "Only show what would change", flags->dry_run)
        .excludes("--dry-run", {"--yes"});
  }

  [[nodiscard]] Command with_gate(Command command) const {
    EnrolmentFlags& gate = flags->enrolment;
    return command.own_gate_flags()
        .option("--listen", "HOST:PORT", "Where your own gate listens", gate.listen)
        .flag("--service", "Run your own gate as a systemd user service", gate.service)
        .flag("--no-service", "Do not offer that", gate.no_service)
        .option("--agent", "NAME", "What to call the new agent", gate.agent)
        .option("--token-file", "FILE", "Take an agent's token from here, or -", gate.token_file)
        .excludes("--service", {"--no-service"})
        .excludes("--listen", {"--url", "--ca-file"})
        .excludes("--token-file", {"--agent", "--data", "--listen"});
  }

  [[nodiscard]] auto running(decltype(&install_hook) body) const {
    return
        [body, kept = flags](const Console& console, const GateChoice& choice) { return body(console, choice, *kept); };
  }
};

}  // namespace

void add_hook_install_commands(const Command& hook) {
  const Installer installer{.placeholder = "HOST", .targets = install::hosts.all};
  installer
      .with_gate(installer.add(hook, "install", "Put a coding agent behind the gate, making one if need be",
                               {"sayso hook install claude-code", "sayso hook install codex --service --yes",
                                "sayso hook install cursor --url https://sayso.example.com --token-file token"}))
      .runs(installer.running(install_hook));
  installer.add(hook, "uninstall", "Undo that", {"sayso hook uninstall claude-code"})
      .runs(installer.running(uninstall_hook));
}

void add_mcp_install_commands(const Command& mcp) {
  const Installer installer{.placeholder = "CLIENT", .targets = install::mcp_clients.all};
  installer
      .with_gate(
          installer.add(mcp, "install", "Put a client's servers behind the gateway",
                        {"sayso mcp install claude-desktop", "sayso mcp install vscode --file .vscode/mcp.json"}))
      .repeated("--server", "NAME", "Only this server; repeatable", installer.flags->servers)
      .flag("--presets", "Add the servers' presets to the policy, so that reads pass", installer.flags->presets)
      .runs(installer.running(install_gateway));
  installer.add(mcp, "uninstall", "Undo that", {"sayso mcp uninstall claude-desktop"})
      .runs(installer.running(uninstall_gateway));
}

void add_doctor_command(const Command& parent) {
  const auto flags = std::make_shared<InstallFlags>();
  parent.add("doctor", "Prove that the installed hooks block", {"sayso doctor", "sayso doctor claude-code"})
      .choice("HOST", "Only this coding agent's", install::hosts.all, into(flags->target))
      .option("--file", "FILE", "Its settings, if not your own usual ones", flags->file)
      .needs("--file", "HOST")
      .runs([flags](const Console& console, const GateChoice&) { return examine_hooks(console, *flags); });
}

}  // namespace sayso::cli
