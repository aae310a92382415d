// `sayso hook HOST`, which a coding agent runs, and `sayso undo`.
#include "hook/hook.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <memory>

#include "base/clock.hpp"
#include "cli/command.hpp"
#include "cli/hook.hpp"
#include "cli/views.hpp"
#include "client/http.hpp"
#include "hook/dialect.hpp"
#include "hook/snapshots.hpp"

namespace sayso::cli {
namespace {

constexpr std::size_t listed_changes = 20;

Result<client::Transport> hook_transport(const hook::Settings& settings) {
  return client::http_transport({.url = SAYSO_TRY(client::GateUrl::parse(settings.url)),
                                 .token = settings.token,
                                 .ca_file = settings.ca_file,
                                 .timeout = hook::reply_timeout});
}

void add_host(const Command& group, const hook::Dialect& dialect) {
  const auto options = std::make_shared<hook::Options>(hook::Options{.host = std::string(dialect.name)});
  group
      .add(options->host, fmt::format("Answer one message from {}, on standard input", dialect.title),
           {fmt::format("sayso hook {} --wait 280 < message.json", dialect.name)})
      .option("--config", "FILE", "Take the URL and the token from here, not SAYSO_URL and SAYSO_TOKEN",
              options->config)
      .text("--wait", "SECONDS", "How long to wait for people (default: 50)",
            [options](const std::string& text) -> Result<> {
              options->wait = SAYSO_TRY(hook::parse_wait(text));
              return {};
            })
      .runs([options](const Console&, const GateChoice&) -> Result<> {
        // The exit status means what the host takes it to mean, not what it does for other commands.
        std::exit(hook::run(*options, hook::load_settings(*options), hook_transport));
      });
}

json::Object change_json(const hook::Change& change) {
  return {
      {"request", change.request}, {"tool", change.tool}, {"at", format_instant(change.at)}, {"paths", change.paths}};
}

Result<> list_changes(const Console& console, const hook::Snapshots& snapshots) {
  json::Array documents;
  std::vector<Lines> rows;
  for (const hook::Change& change : snapshots.list(listed_changes)) {
    documents.emplace_back(change_json(change));
    rows.push_back({short_id(change.request), format_instant(change.at), change.tool,
                    fmt::format("{}", fmt::join(change.paths, ", "))});
  }
  return console.report(json::Object{{"changes", std::move(documents)}},
                        rows.empty() ? Lines{"There is no edit to undo on this machine."}
                                     : table({"ID", "WHEN", "TOOL", "FILES"}, rows, Console::output_width()));
}

Result<> undo_change(const Console& console, const std::optional<std::string>& request) {
  const hook::Snapshots snapshots(SAYSO_TRY(hook::state_folder()));
  if (!request) return list_changes(console, snapshots);
  const auto [change, redo] = SAYSO_TRY(snapshots.undo(*request, wall_clock()));
  Lines lines;
  for (const std::string& path : change.paths) lines.push_back("Undid the change to " + bold(path));
  json::Object document = change_json(change);
  if (!redo.empty()) {
    lines.emplace_back(fmt::format("`sayso undo {}` brings it back.", short_id(redo)));
    document.set("redo", redo);
  }
  return console.report(std::move(document), lines);
}

}  // namespace

Command add_hook_commands(const Command& parent) {
  Command group = parent.add("hook", "Gate a coding agent's tool calls");
  for (const hook::Dialect& dialect : hook::dialects()) add_host(group.under("Run by the coding agent"), dialect);

  const auto request = std::make_shared<std::optional<std::string>>();
  parent
      .add("undo", "Take back a coding agent's edit, or list those that can be", {"sayso undo", "sayso undo 3f9a1c07"})
      .option("REQUEST", "", "The request's id, or its last digits", *request)
      .runs([request](const Console& console, const GateChoice&) { return undo_change(console, *request); });
  return group;
}

}  // namespace sayso::cli
