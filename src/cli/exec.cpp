// `sayso exec`: a command in the sandbox, once the gate has let it through.
#include "sandbox/exec.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "files/files.hpp"
#include "json/parse.hpp"
#include "sandbox/tool_server.hpp"
#include "world/paths.hpp"

namespace sayso::cli {
namespace {

constexpr int stopped_at_limit = 124;  // As timeout(1) has it.
constexpr std::array passed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

struct ExecFlags {
  std::vector<std::string> argv, read, write;
  Setting workspace, session, on_behalf_of, note;
  json::Object context;
  std::optional<Duration> wait;
  sandbox::Profile profile;
  bool read_only = false;
  bool takes_input = false;
  bool serves_mcp = false;
};

std::atomic<int> caught_signal = 0;

void catch_signals() {
  for (const int number : passed_signals) {
    if (std::signal(number, [](int caught) { caught_signal = caught; }) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // The command would go on, with nobody to hold it to its limits.
  for (const int number : {SIGTSTP, SIGTTOU}) std::signal(number, SIG_IGN);
}

auto writing_to(int descriptor) {
  return [descriptor](std::string_view bytes) { return write_all(descriptor, bytes); };
}

Result<client::Agent> connect_as_agent() {
  client::Endpoint endpoint = SAYSO_TRY(client::agent_endpoint());
  return client::Agent(SAYSO_TRY(client::http_transport(std::move(endpoint))));
}

sandbox::Caller caller_from(const ExecFlags& flags) {
  sandbox::Caller caller{.scope = {.session = flags.session.value_or("default"),
                                   .context = flags.context,
                                   .on_behalf_of = flags.on_behalf_of},
                         .here = world::Surroundings::of(".")};
  if (flags.note) caller.scope.extras.set("note", sandbox::as_text(*flags.note));
  if (flags.workspace) caller.here.workspace = world::resolved(*flags.workspace);
  if (!world::is_within(caller.here.cwd, caller.here.workspace)) caller.here.cwd = caller.here.workspace;
  // MCP clients commonly give up after a minute.
  caller.waiting.patience = flags.wait.value_or(flags.serves_mcp ? std::chrono::seconds(45) : Duration::max());
  return caller;
}

sandbox::Profile profile_from(const ExecFlags& flags, const world::Surroundings& here) {
  sandbox::Profile profile = flags.profile;
  profile.workspace = here.workspace;
  profile.writable = !flags.read_only;
  for (const std::string& path : flags.read) profile.read.push_back(world::resolved(path));
  for (const std::string& path : flags.write) profile.write.push_back(world::resolved(path));
  return profile;
}

Result<> report_execution(const Console& console, const sandbox::Execution& execution,
                          const sandbox::Transcript& printed) {
  if (!console.wants_json()) {
    for (const std::string& remark : execution.remarks) console.remark("sayso: " + remark);
    if (!execution.ending) console.remark("sayso: " + client::why_not(execution.request));
    return {};
  }
  json::Object request = execution.request.document().as_object();
  request.erase("receipt");
  json::Object document = execution.result();
  document.merge({{"request", std::move(request)},
                  {"stdout", sandbox::as_text(printed.output)},
                  {"stderr", sandbox::as_text(printed.errors)}});
  return console.report(document, {});
}

// The exit status.
Result<int> run_exec(const Console& console, const ExecFlags& flags) {
  if (flags.argv.empty() != flags.serves_mcp) {
    return invalid("`sayso exec` takes either a command after `--`, or --mcp", "see `sayso exec --help`");
  }
  const client::Agent agent = SAYSO_TRY(connect_as_agent());
  sandbox::Caller caller = caller_from(flags);
  sandbox::Job job{.argv = flags.argv, .profile = profile_from(flags, caller.here)};
  if (flags.serves_mcp) {
    SAYSO_TRY(sandbox::serve_tool(connect_as_agent, job.profile, caller));
    return 0;
  }
  if (flags.takes_input) job.input = SAYSO_TRY(read_file("-", sandbox::max_input_bytes));

  sandbox::Transcript printed;
  int passed_on = 0;
  caller.streams = console.wants_json()
                       ? printed.streams()
                       : sandbox::Streams{.output = writing_to(STDOUT_FILENO), .errors = writing_to(STDERR_FILENO)};
  caller.streams.take_signal = [&] {
    const int number = caught_signal.exchange(0);
    if (number != 0) passed_on = number;
    return number;
  };
  // Until then a signal just ends the wait, and the same command later collects the approval.
  caller.on_start = catch_signals;
  caller.waiting.on_pending = [&](const client::Request& request) {
    if (flags.wait != Duration::zero()) console.remark("sayso: waiting for approval at " + plain(request["url"]));
  };

  const sandbox::Execution execution = SAYSO_TRY(sandbox::execute(agent, job, std::move(caller)));
  SAYSO_TRY(report_execution(console, execution, printed));
  if (!execution.ending) return sandbox::sandbox_failed;
  // A shell stops a script at Ctrl-C only if the command died of the signal itself.
  if (passed_on != 0 && execution.ending->status == 128 + passed_on && passed_on != SIGQUIT) {
    std::signal(passed_on, SIG_DFL);
    std::raise(passed_on);
  }
  return execution.ending->stopped_by ? stopped_at_limit : execution.ending->status;
}

void add_profile_flags(Command& exec, ExecFlags& flags) {
  sandbox::Limits& limits = flags.profile.limits;
  const auto take_variable = [&flags](const std::string& setting) -> Result<> {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) return invalid("a variable has no value", "write it like NAME=VALUE");
    flags.profile.env[setting.substr(0, equals)] = setting.substr(equals + 1);
    return {};
  };
  exec.option("--workspace", "DIR", "Default: this repository, or else this folder", flags.workspace)
      .flag("--read-only", "Not even the workspace can be changed", flags.read_only)
      .repeated("--read", "PATH", "Also show this; repeatable", flags.read)
      .repeated("--write", "PATH", "Also let this be changed; repeatable", flags.write)
      .flag("--network", "Share this machine's network", flags.profile.network)
      .text("--env", "NAME=VALUE", "Set a variable, which approvers see; repeatable", take_variable)
      .repeatable()
      .text("--time", "TIME", "Default: " + format_duration(std::chrono::seconds(limits.seconds)),
            [&limits](const std::string& text) -> Result<> {
              limits.seconds = SAYSO_TRY(parse_duration(text)) / std::chrono::seconds(1);
              return {};
            })
      .number("--memory", fmt::format("In MiB (default: {})", limits.memory_mib), 1, into(limits.memory_mib))
      .number("--processes", fmt::format("With threads (default: {})", limits.processes), 1, into(limits.processes))
      .number("--output", fmt::format("In MiB (default: {})", limits.output_mib), 1, into(limits.output_mib))
      .number("--file-size", fmt::format("In MiB (default: {})", limits.file_mib), 1, into(limits.file_mib));
}

}  // namespace

void add_exec_command(const Command& parent) {
  const auto flags = std::make_shared<ExecFlags>();
  Command exec = parent.add("exec", "Run a command in a sandbox, once the gate allows it",
                            {"sayso exec -- make test", "sayso exec --network --time 5m -- npm install",
                             "sayso exec --stdin --read-only -- python3 - < analysis.py", "sayso exec --mcp"});
  add_profile_flags(exec, *flags);
  exec.trailing("The program and its arguments", flags->argv)
      .flag("-i,--stdin", "Read standard input first, as part of the action", flags->takes_input)
      .flag("--mcp", "Offer the sandbox as an MCP tool, on stdio", flags->serves_mcp)
      .excludes("--mcp", {"--stdin"})
      .text("--wait", "TIME", "For people (default: until the request closes)", into_duration(flags->wait))
      .option("--session", "NAME", "Default: default", flags->session)
      .option("--for", "PERSON", "On whose behalf", flags->on_behalf_of)
      .option("--note", "TEXT", "Why, for the approver", flags->note)
      .text("--context", "JSON", "More for the action's context",
            [flags](const std::string& text) -> Result<> {
              const json::Value context = SAYSO_TRY(json::parse(text));
              if (!context.if_object()) return invalid("it is not an object", R"(write it like {"tenant": "a"})");
              flags->context = context.as_object();
              return {};
            })
      .runs([flags](const Console& console, const GateChoice&) -> Result<> {
        // The usual exit statuses would read as the command's own.
        const Result<int> status = run_exec(console, *flags);
        if (!status) console.report_error(status.error());
        std::exit(status.value_or(sandbox::sandbox_failed));
      });
}

}  // namespace sayso::cli
