#include "cli/mcp.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"
#include "mcp/gateway.hpp"
#include "mcp/ledger.hpp"

namespace sayso::cli {
namespace {

struct GatewayFlags {
  std::vector<std::string> command;
  Setting name, config, only, token_file, listen, tls_cert, tls_key, session, state, client;
  std::optional<Duration> wait, timeout, session_idle;
  bool allows_anonymous = false;
  bool offers_plans = false;
};

Result<std::filesystem::path> gateway_state(const GatewayFlags& flags) {
  if (flags.state) return std::filesystem::absolute(*flags.state);
  return mcp::default_state_folder();
}

Result<std::vector<mcp::ServerSettings>> fronted_servers(const GatewayFlags& flags) {
  if (flags.config.has_value() == !flags.command.empty()) {
    return invalid("the gateway needs either a server's command or a file of servers",
                   "run `sayso mcp -- COMMAND…` or `sayso mcp --config FILE`");
  }
  if (flags.config) return mcp::load_servers(*flags.config, flags.only);
  mcp::ServerSettings server = mcp::server_of_command(flags.command);
  if (flags.name) server.name = mcp::server_name(*flags.name);
  return std::vector{std::move(server)};
}

Result<client::Endpoint> gateway_endpoint(const GatewayFlags& flags, const GateChoice& gate) {
  const Setting url = gate.url ? gate.url : environment("SAYSO_URL");
  client::Endpoint endpoint{
      .url = SAYSO_TRY(client::GateUrl::parse(url.value_or(std::string(client::default_gate_url)))),
      .token = environment("SAYSO_TOKEN").value_or(""),
      .ca_file = gate.ca_file ? gate.ca_file : environment("SAYSO_CA_FILE")};
  if (flags.token_file) {
    const std::string text = SAYSO_TRY(read_file(*flags.token_file));
    endpoint.token = trimmed(without_bom(text));
  }
  if (endpoint.token.empty() && (!flags.listen || flags.allows_anonymous)) {
    return fail(Code::unauthenticated, "the gateway has no agent's token",
                "set SAYSO_TOKEN to what `sayso agent add NAME` prints, or give --token-file");
  }
  return endpoint;
}

Result<> run_mcp_gateway(const GatewayFlags& flags, const GateChoice& gate) {
  std::vector<mcp::ServerSettings> servers = SAYSO_TRY(fronted_servers(flags));
  client::Endpoint endpoint = SAYSO_TRY(gateway_endpoint(flags, gate));
  mcp::Options options{.servers = std::move(servers),
                       .gate = std::move(endpoint),
                       .state = SAYSO_TRY(gateway_state(flags)),
                       .listen = flags.listen,
                       .allows_anonymous = flags.allows_anonymous,
                       .offers_plans = flags.offers_plans,
                       .session = flags.session};
  if (flags.session) SAYSO_TRY(Action::check_name("session", *flags.session));
  if (flags.tls_cert) options.tls = net::Tls{*flags.tls_cert, flags.tls_key.value()};
  options.wait = flags.wait.value_or(options.wait);
  options.timeout = flags.timeout.value_or(options.timeout);
  options.session_idle = flags.session_idle.value_or(options.session_idle);
  return mcp::run_gateway(std::move(options));
}

Result<> reset_gateway_sessions(const Console& console, const GatewayFlags& flags) {
  const std::filesystem::path state = SAYSO_TRY(gateway_state(flags));
  const std::size_t count = SAYSO_TRY(mcp::reset_sessions(state, flags.client));
  return console.report(json::Object{{"ended", count}}, {fmt::format("Ended {}.", counted(count, "session"))});
}

}  // namespace

Command add_mcp_command(const Command& parent) {
  const auto flags = std::make_shared<GatewayFlags>();
  constexpr auto state_help = "Where sessions are kept (default: ~/.local/state/sayso/mcp)";
  Command gateway = parent.add(
      "mcp", "Put MCP servers behind the gate",
      {"sayso mcp -- npx -y @modelcontextprotocol/server-filesystem ~/notes", "sayso mcp --config servers.json",
       "sayso mcp --config servers.json --listen 0.0.0.0:7798 --tls-cert c.pem --tls-key k.pem"});
  gateway.trailing("The command that starts one stdio server", flags->command)
      .option("--name", "NAME", "That server's name (default: from its command)", flags->name)
      .option("--config", "FILE", "Front the servers under mcpServers in this JSON", flags->config)
      .option("--only", "NAME", "Front only this one of them", flags->only)
      .needs("--only", "--config")
      .excludes("--name", {"--config"})
      .url_flags("The gate (default: SAYSO_URL, or 127.0.0.1:7797)")
      .option("--token-file", "FILE", "The agent's token (default: SAYSO_TOKEN)", flags->token_file)
      .option("--listen", "HOST:PORT", "Serve HTTP; each client sends its agent's token", flags->listen)
      .option("--tls-cert", "FILE", "Serve HTTPS with this chain, in PEM", flags->tls_cert)
      .option("--tls-key", "FILE", "Its private key", flags->tls_key)
      .flag("--allow-anonymous", "On loopback, a client with no token is this agent", flags->allows_anonymous)
      .needs("--tls-cert", "--tls-key")
      .needs("--tls-key", "--tls-cert")
      .needs("--tls-cert", "--listen")
      .needs("--allow-anonymous", "--listen")
      .text("--wait", "DURATION", "How long to hold a call for approval (default: 50s)", into_duration(flags->wait))
      .text("--timeout", "DURATION", "How long a running call may be silent (default: 10m)",
            into_duration(flags->timeout))
      .flag("--plans", "Give the model a tool for submitting a plan", flags->offers_plans)
      .option("--session", "NAME", "Use this session, not one for each client", flags->session)
      .text("--session-idle", "DURATION", "End a session unused for so long (default: 24h)",
            into_duration(flags->session_idle))
      .option("--state", "DIR", state_help, flags->state)
      .runs([flags](const Console&, const GateChoice& gate) { return run_mcp_gateway(*flags, gate); });

  const Command group = gateway.under("Commands");
  group.add("reset", "End the gateway's sessions, so that the next calls begin new ones", {"sayso mcp reset"})
      .option("--client", "NAME", "Only those of the client with this name", flags->client)
      .option("--state", "DIR", state_help, flags->state)
      .runs([flags](const Console& console, const GateChoice&) { return reset_gateway_sessions(console, *flags); });
  return group;
}

}  // namespace sayso::cli
