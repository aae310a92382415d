#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <array>

#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/error_view.hpp"
#include "cli/hook.hpp"
#include "cli/install.hpp"
#include "cli/mcp.hpp"
#include "files/files.hpp"

namespace sayso::cli {
namespace {

Result<> run_server(const server::Options& options) {
  auto served = server::serve(options);
  if (served || served.error().code != Code::invalid_policy || !options.policy) return served;
  return std::unexpected(with_source(served.error(), read_file(*options.policy).value_or("")));
}

constexpr auto request_help = "The request's id, or its last digits";

// The values of every command's flags. Only one command runs, so commands with the same flags share them.
struct Flags {
  RequestFilter requests;
  EventFilter events;
  Decision decision;
  Principal agent{.kind = Kind::agent};
  Principal person{.kind = Kind::person};
  Freeze freeze;
  Question question;
  Verification verification;
  ProofRequest proof;
  server::Options server;
  std::string file;
  std::vector<std::string> example_files;
  Setting payload_file;
  bool all_keys = false;
};

// Adapts a command to be called with its flags, as they are once parsed.
template <class Function, class Options>
auto with(Function command, const Options& options) {
  return
      [command, &options](const Console& console, const Client& client) { return command(console, client, options); };
}

void add_reading(const Command& root, Flags& flags) {
  root.add("pending", "List the requests that are waiting",
           {"sayso pending", "sayso pending --agent billing-bot --json", "sayso pending --state unknown"})
      .option("--agent", "NAME", "Only this agent's", flags.requests.agent)
      .option("--tool", "NAME", "Only those for this tool", flags.requests.tool)
      .option("--session", "NAME", "Only this session's", flags.requests.session)
      .text("--state", "STATE", "List those in another state", into(flags.requests.state))
      .calls(with(list_requests, flags.requests));

  root.add("show", "Show one request whole, with its history", {"sayso show 3f9a1c07"})
      .required("REQUEST", "", request_help, flags.decision.request)
      .calls(with(show_request, flags.decision.request));

  EventFilter& events = flags.events;
  root.add("log", "Show who did what",
           {"sayso log --since 2h", "sayso log --actor ann --type voted", "sayso log --all --json > events.jsonl"})
      .option("--request", "REQUEST", "Only this request's events", events.request)
      .option("--type", "TYPE", "Such as proposed, voted, edited or claimed", events.type)
      .option("--actor", "NAME", "Only what this person or agent did", events.actor)
      .option("--agent", "NAME", "Only on this agent's requests", events.agent)
      .option("--tool", "NAME", "Only on requests for this tool", events.tool)
      .option("--since", "WHEN", "2h (ago), 2030-01-31 or 2030-01-31T09:30:00Z", events.since)
      .option("--until", "WHEN", "Written like --since", events.until)
      .number("-n,--limit", "Show the last N (default: 50)", 1, into(events.limit))
      .flag("--all", "Show every event that matches", events.all)
      .excludes("--all", {"--limit"})
      .calls(with(show_log, events));
}

void add_deciding(const Command& root, Flags& flags) {
  root.add("review", "Decide, one by one, all that waits for you", {"sayso review", "sayso review --tool transfer"})
      .option("--agent", "NAME", "Only this agent's requests", flags.requests.agent)
      .option("--tool", "NAME", "Only requests for this tool", flags.requests.tool)
      .calls(with(review, flags.requests));

  Decision& decision = flags.decision;
  const auto on_request = [&](const char* name, const char* summary, Command::Texts examples) {
    return root.add(name, summary, examples).required("REQUEST", "", request_help, decision.request);
  };
  const auto on_seen_request = [&](const char* name, const char* summary, Command::Texts examples) {
    return on_request(name, summary, examples)
        .option("-m,--comment", "TEXT", "Why; it goes in the log, and to the agent", decision.comment)
        .option("--digest", "DIGEST", "The digest that you read; nothing is asked", decision.digest)
        .number("--revision", "The revision that you read", 1, into(decision.revision));
  };
  Command approving =
      on_seen_request("approve", "Show a request's action, and approve exactly that",
                      {"sayso approve 3f9a1c07", "sayso approve 3f9a1c07 --for 1h --count 5 --max amount=200",
                       "sayso approve 3f9a1c07 --digest sha256:…   # from a script"});
  add_grant_flags(approving, decision.grant).calls(with(approve, decision));
  on_seen_request("reject", "Reject a request", {"sayso reject 3f9a1c07 -m 'Wrong account.'"})
      .calls(with(reject, decision));
  on_seen_request("edit", "Change a request's arguments, in $EDITOR",
                  {"sayso edit 3f9a1c07", "sayso edit 3f9a1c07 --args new.json --digest sha256:…   # from a script"})
      .option("--args", "FILE", "Take the new arguments from this JSON, or -", decision.args_file)
      .calls(with(edit, decision));
  on_request("answer", "Answer an agent's question",
             {"sayso answer 3f9a1c07", "sayso answer 3f9a1c07 savings", R"(sayso answer 3f9a1c07 '{"seats": 2}')"})
      .option("ANSWER", "", "Text, an option or its #number, or JSON; else you are asked", decision.value)
      .calls(with(answer_request, decision));
  on_request("cancel", "Withdraw a request that has not run", {"sayso cancel 3f9a1c07"}).calls(with(cancel, decision));
  on_request("lift", "Let a rejected action be proposed again", {"sayso lift 3f9a1c07"}).calls(with(lift, decision));
  add_grant_commands(root.add("grants", "See and revoke what is approved in advance"));

  static constexpr std::array<std::string_view, 2> outcomes{"succeeded", "failed"};
  on_request("resolve", "Record how a call with an unknown outcome ended",
             {"sayso resolve 3f9a1c07 --status succeeded -m 'It is on the statement.'"})
      .choice("--status", "succeeded or failed", outcomes, into(decision.status))
      .mandatory()
      .option("-m,--comment", "TEXT", "How you know", decision.comment)
      .mandatory()
      .calls(with(resolve, decision));
}

void add_account(const Command& root) {
  root.add("login", "Keep your token, from a prompt or standard input",
           {"sayso login --url https://sayso.example.com", "sayso login < token.txt"})
      .url_flags()
      .runs(login);
  root.add("logout", "Forget your token", {"sayso logout"}).runs([](const Console& console, const GateChoice&) {
    return logout(console);
  });
  root.add("whoami", "Show your name, roles and gate", {"sayso whoami"}).gate_flags().runs(whoami);
}

void add_serving(const Command& root, Flags& flags) {
  server::Options& options = flags.server;
  root.add("serve", "Run the gate",
           {"sayso serve --data ./data", "sayso serve --config /etc/sayso/sayso.yaml",
            "sayso serve --data ./data --listen 0.0.0.0:7797 --tls-cert c.pem --tls-key k.pem"})
      .text("--listen", "HOST:PORT", "Default: " + options.listen + "; port 0 takes any", into(options.listen))
      .text("--policy", "FILE", "Publish this at start and on SIGHUP", into(options.policy))
      .option("--public-url", "URL", "How people reach the gate, for links", options.public_url)
      .text("--oidc", "FILE", "Let people sign in through this provider", into(options.oidc))
      .text("--notify", "FILE", "Send notifications as this file says", into(options.notify))
      .text("--detectors", "FILE", "Screen with the remote detectors in this file", into(options.detectors))
      .text("--tls-cert", "FILE", "Serve HTTPS with this certificate chain", into(options.tls_cert))
      .text("--tls-key", "FILE", "And this private key", into(options.tls_key))
      .number("--threads", "For HTTP (default: by the cores)", 0, into(options.threads))
      .number("--max-connections", fmt::format("Default: {}", options.max_connections), 1,
              into(options.max_connections))
      .number("--max-pending", fmt::format("Requests per agent (default: {})", options.max_pending), 1,
              into(options.max_pending))
      .duration("--client-timeout", "For slow clients (default: " + format_duration(options.client_timeout) + ")",
                into(options.client_timeout))
      .number("--database-connections", fmt::format("Default: {}, and one to listen", options.place.connections), 2,
              into(options.place.connections))
      .duration("--retention", "Erase arguments and results older than this", into(options.retention))
      .text("--audit-file", "FILE", "Append the audit log to this file", into(options.audit_file))
      .option("--audit-webhook", "URL", "Send the audit log to this address", options.audit_webhook)
      .text("--audit-secret", "FILE", "And sign it with the secret in this file", into(options.audit_secret))
      .choice("--log-level", "debug, info (default), warn or error", server::log_levels.all,
              [&](const std::string& word) { options.log_level = server::log_levels.parse(word).value(); })
      .configurable()
      .store_flags()
      .runs([&](const Console&, const GateChoice& gate) {
        options.place.data = gate.data.value();
        options.place.database = gate.database;
        return run_server(options);
      });
}

// `add` differs between agents and people, so it is handed back to be given its flags.
Command add_principal_commands(const Command& group, Principal& principal, const std::string& noun,
                               Command::Texts examples) {
  const auto named = [&](const char* verb, const char* summary, Command::Texts shown) {
    return group.add(verb, summary, shown).required("NAME", "", "The " + noun + "'s name", principal.name);
  };
  const auto example = [&](std::string_view words) { return fmt::format("sayso {} {}", noun, words); };
  Command add = named("add", "Add one, and print the token", examples);
  group.add("list", "List them", {example("list")}).calls(with(list_principals, principal.kind));
  named("rotate", "Replace a token, and print the new one", {example("rotate NAME")})
      .calls(with(rotate_token, principal));
  named("remove", "Remove one; the token dies at once", {example("remove NAME")})
      .calls(with(remove_principal, principal));
  return add;
}

void add_principals(const Command& root, Flags& flags) {
  add_principal_commands(root.add("agent", "Manage the programs that propose calls"), flags.agent, "agent",
                         {"export SAYSO_TOKEN=$(sayso agent add billing-bot --data ./data)"})
      .option("--for", "PERSON", "It acts only on this person's behalf", flags.agent.on_behalf_of)
      .calls(with(add_principal, flags.agent), MissingStore::create);
  const Command people = root.add("person", "Manage the people who decide");
  add_principal_commands(people, flags.person, "person",
                         {"sayso person add ann --role approver --role admin --data ./data"})
      .repeated("--role", "ROLE", "Such as approver, auditor or admin; repeatable", flags.person.roles)
      .calls(with(add_principal, flags.person), MissingStore::create);
  add_sign_in_commands(people);
}

void add_freezing(const Command& root, Freeze& which) {
  const auto scoped = [&](const char* name, const char* summary, Command::Texts examples) {
    return root.add(name, summary, examples)
        .option("--agent", "NAME", "One agent", which.agent)
        .option("--tool", "NAME", "One tool, or a glob", which.tool)
        .flag("--all", "The whole gate", which.all)
        .option("-m,--reason", "TEXT", "Why; it goes in the log", which.reason)
        .excludes("--all", {"--agent", "--tool"})
        .excludes("--agent", {"--tool"});
  };
  scoped(
      "freeze", "Emergency stop: even approved calls cannot run",
      {"sayso freeze --all -m 'Looking into an incident.'", "sayso freeze --tool 'payments.*'", "sayso freeze --list"})
      .flag("--list", "Only show what is frozen", which.list)
      .excludes("--list", {"--agent", "--tool", "--all", "--reason"})
      .requires_one_of({"--agent", "--tool", "--all", "--list"})
      .calls(with(freeze, which));
  scoped("thaw", "End one freeze", {"sayso thaw --all", "sayso thaw --agent billing-bot"})
      .requires_one_of({"--agent", "--tool", "--all"})
      .calls(with(thaw, which));
}

void add_policy(const Command& policy, Flags& flags) {
  add_policy_init_command(policy);
  const auto on_file = [&](const char* name, const char* summary, Command::Texts examples) {
    return policy.add(name, summary, examples).required("FILE", "", "The policy", flags.file);
  };
  on_file("check", "Check a file, offline", {"sayso policy check policy.yaml"})
      .runs([&](const Console& console, const GateChoice&) { return check_policy(console, flags.file); });
  on_file("test", "Run a file's examples, offline",
          {"sayso policy test policy.yaml", "sayso policy test policy.yaml cases/*.yaml"})
      .repeated("EXAMPLES", "", "Files of further examples", flags.example_files)
      .runs([&](const Console& console, const GateChoice&) {
        return test_policy(console, flags.file, flags.example_files);
      });
  on_file("apply", "Put a file in force", {"sayso policy apply policy.yaml"}).calls(with(apply_policy, flags.file));
  policy.add("show", "Print the policy in force", {"sayso policy show > policy.yaml"}).calls(show_policy);
  policy
      .add("schema", "Print the JSON Schema of a policy file, for editors",
           {"sayso policy schema > policy.schema.json"})
      .runs([](const Console&, const GateChoice&) { return print_policy_schema(); });
  add_policy_diff_command(policy);
  add_policy_suggest_command(policy);
  add_import_commands(policy);

  Question& question = flags.question;
  policy
      .add("explain", "Show how a call would be judged, and why",
           {R"(sayso policy explain transfer --args '{"to": "bob", "amount": 20000}')",
            "sayso policy explain --request 3f9a1c07 --policy draft.yaml"})
      .option("TOOL", "", "The tool to be called", question.tool)
      .option("--args", "JSON", "Its arguments", question.args)
      .option("--context", "JSON", "Its context", question.context)
      .option("--agent", "NAME", "The agent that calls", question.agent)
      .option("--for", "PERSON", "On whose behalf", question.on_behalf_of)
      .option("--session", "NAME", "In which session", question.session)
      .option("--request", "REQUEST", "Take the call from this request instead", question.request)
      .option("--policy", "FILE", "Judge by this file, not the gate's policy", question.policy_file)
      .option("--at", "TIME", "Judge as at this RFC 3339 time", question.at)
      .excludes("--request", {"TOOL", "--args", "--context", "--agent", "--for", "--session"})
      .requires_one_of({"TOOL", "--request"})
      .gate_flags()
      .runs([&](const Console& console, const GateChoice& gate) { return explain_policy(console, gate, question); });
}

void add_audit(const Command& audit, Flags& flags) {
  audit
      .add("export", "Print every event, then a signed checkpoint",
           {"sayso audit export > log.jsonl", "sayso audit export --payloads payloads.jsonl > log.jsonl"})
      .option("--payloads", "FILE", "Also write arguments and results here", flags.payload_file)
      .calls([&](const Console&, const Client& client) { return export_log(client, flags.payload_file); });
  audit.add("key", "Print the key that verifies the log", {"sayso audit key > audit.key"})
      .flag("--all", "Then those that it had before each rotation", flags.all_keys)
      .calls(with(show_key, flags.all_keys));
  audit.add("checkpoint", "Print a signed checkpoint, to keep elsewhere", {"sayso audit checkpoint > monday.note"})
      .calls(show_checkpoint);

  Verification& verification = flags.verification;
  audit
      .add("verify", "Check an export, offline",
           {R"x(sayso audit verify log.jsonl --key "$(cat audit.key)" --since monday.note)x"})
      .required("FILE", "", "The export, or - for standard input", verification.file)
      .repeated("--key", "KEY", "The line that `sayso audit key` printed; repeatable", verification.keys)
      .mandatory()
      .option("--since", "CHECKPOINT", "A kept checkpoint's file; the log must extend it", verification.since)
      .option("--payloads", "FILE", "Also check these against the log", verification.payloads)
      .flag("--allow-missing", "Accept payloads that were erased", verification.allow_missing)
      .needs("--allow-missing", "--payloads")
      .runs([&](const Console& console, const GateChoice&) { return verify_log(console, verification); });

  ProofRequest& proof = flags.proof;
  audit
      .add("prove", "Fetch proofs from the gate, and check them",
           {"sayso audit prove 3f9a1c07 --json > proof.json", "sayso audit prove --since monday.note"})
      .option("REQUEST", "", "Prove that this request's events are in the log", proof.request)
      .number("--leaf", "Prove event number N, counting from 0", 0, into(proof.leaf))
      .option("--since", "CHECKPOINT", "Prove that the log extends this kept checkpoint", proof.since)
      .repeated("--key", "KEY", "Trust this key, not those that the gate gives; repeatable", proof.keys)
      .requires_one_of({"REQUEST", "--leaf", "--since"})
      .calls(with(prove, proof));
}

}  // namespace

int run(std::vector<std::string> words) {
  Flags flags;
  Program program("Sayso stands between an AI agent and its tools.",
                  "Start with `sayso login`, then `sayso review`. Each command has its own --help.\n"
                  "Exit status: 0 done, 1 refused or failed, 2 usage, 3 not permitted, 4 no gate.");
  const Command root = program.root();
  add_reading(root.under("Look"), flags);
  add_stats_command(root.under("Look"));
  add_deciding(root.under("Decide"), flags);
  add_account(root.under("You"));
  const Command operate = root.under("Operate");
  add_serving(operate, flags);
  add_principals(operate, flags);
  add_policy(operate.add("policy", "Check, test, apply and explain policies"), flags);
  add_replay_command(operate);
  add_screen_command(operate);
  add_freezing(operate, flags.freeze);
  const Command audit = operate.add("audit", "Export and verify the log");
  add_audit(audit, flags);
  add_proof_commands(audit);
  add_tool_commands(operate.add("tools", "Review the MCP tools whose definitions have changed"));
  add_notify_commands(operate.add("notify", "Try the notification channels, and see their failures"));
  add_upkeep_commands(root.under("Look after the store"));
  program.add_manual_commands(root.under("You"));
  add_hook_install_commands(add_hook_commands(root.under("Gate an agent")));
  add_exec_command(root.under("Gate an agent"));
  add_doctor_command(root.under("Gate an agent"));
  add_mcp_install_commands(add_mcp_command(root.under("Gate an agent")));
  return program.run(std::move(words));
}

}  // namespace sayso::cli
