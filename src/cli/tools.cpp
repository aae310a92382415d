// Reviewing the pinned definitions of MCP tools.
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"

namespace sayso::cli {
namespace {

struct ToolChoice {
  Setting tool, agent, server, comment;
  std::vector<std::string> digests;
  bool only_held = false;
};

Result<json::Array> chosen_tools(const Client& client, const ToolChoice& choice, bool only_held) {
  json::Array tools;
  const auto keep = [&](const json::Value& tool) -> Result<client::Walk> {
    tools.push_back(tool);
    return client::Walk::go_on;
  };
  SAYSO_TRY(client.walk("/v1/mcp/tools",
                        {{"state", only_held ? "held" : "all"},
                         {"agent", choice.agent},
                         {"server", choice.server},
                         {"tool", choice.tool}},
                        "tools", keep));
  return tools;
}

Lines held_tool_lines(const json::Array& tools) {
  Lines lines;
  for (const json::Value& tool : tools) {
    const json::Value& change = tool["change"];
    if (!lines.empty()) lines.emplace_back();
    add_field(lines, "Tool", {name_line(plain(tool["tool"])) + " of " + name_line(plain(tool["server"]))});
    add_field(lines, "Agent", {name_line(plain(tool["agent"]))});
    add_field(lines, "Seen", {to_the_second(change["seen_at"])});
    add_field(lines, "Digest", {plain(change["definition"])});
    add_field(lines, "Change", change_lines(change["before"], change["after"]));
  }
  return lines;
}

Result<> list_pinned_tools(const Console& console, const Client& client, const ToolChoice& choice) {
  const json::Array tools = SAYSO_TRY(chosen_tools(client, choice, choice.only_held));
  std::vector<Lines> rows;
  for (const json::Value& tool : tools) {
    const bool is_held = !tool["change"].is_null();
    rows.push_back(
        {plain(tool["agent"]), name_line(plain(tool["server"])), name_line(plain(tool["tool"])),
         is_held ? Line("held", Style::warning) : Line(tool["accepted_by"].is_null() ? "pinned" : "accepted"),
         to_the_second(is_held ? tool["change"]["seen_at"] : tool["accepted_at"])});
  }
  if (rows.empty()) console.remark("No such tools. A gateway registers them when it lists its servers.");
  return console.report(
      json::Object{{"tools", tools}},
      rows.empty() ? Lines() : table({"AGENT", "SERVER", "TOOL", "STATE", "SINCE"}, rows, Console::output_width()));
}

Result<> show_tool_changes(const Console& console, const Client& client, const ToolChoice& choice) {
  const json::Array tools = SAYSO_TRY(chosen_tools(client, choice, true));
  if (tools.empty()) console.remark("No such tool is held.");
  return console.report(json::Object{{"tools", tools}}, held_tool_lines(tools));
}

Result<json::Array> changes_with_digests(json::Array held, const std::vector<std::string>& digests) {
  const auto digest_of = [](const json::Value& tool) { return plain(tool["change"]["definition"]); };
  for (const std::string& digest : digests) {
    SAYSO_TRY(Digest::parse(digest));
    if (std::ranges::count(held, digest, digest_of) > 0) continue;
    return fail(Code::digest_mismatch, fmt::format("no such change has the digest {}, so nothing was accepted", digest),
                "it may have changed since you looked: read it again with `sayso tools diff`");
  }
  std::erase_if(held, [&](const json::Value& tool) { return std::ranges::count(digests, digest_of(tool)) == 0; });
  return held;
}

Result<json::Array> changes_agreed_at_terminal(const json::Array& held) {
  if (held.empty()) return fail(Code::not_found, "no such tool is held", "see them all with `sayso tools list`");
  const auto dialogue = Dialogue::open();
  if (!dialogue) {
    return invalid("there is no terminal on which to show the changes and ask",
                   "read them with `sayso tools diff`, then pass each digest with --digest");
  }
  SAYSO_TRY(dialogue->confirm(held_tool_lines(held), fmt::format("Accept {}?", counted(held.size(), "change"))));
  return held;
}

Result<> accept_tool_changes(const Console& console, const Client& client, const ToolChoice& choice) {
  const json::Array held = SAYSO_TRY(chosen_tools(client, choice, true));
  const json::Array agreed =
      SAYSO_TRY(choice.digests.empty() ? changes_agreed_at_terminal(held) : changes_with_digests(held, choice.digests));
  json::Array changes;
  Lines lines;
  for (const json::Value& tool : agreed) {
    changes.emplace_back(json::Object{{"agent", tool["agent"]},
                                      {"definition", tool["change"]["definition"]},
                                      {"server", tool["server"]},
                                      {"tool", tool["tool"]}});
    lines.push_back("Accepted " + name_line(plain(tool["tool"])) + " of " + name_line(plain(tool["server"])) + " for " +
                    name_line(plain(tool["agent"])) + ".");
  }
  return console.report(
      SAYSO_TRY(client.post("/v1/mcp/tools/accept", {{"changes", changes}, {"comment", choice.comment}})), lines);
}

}  // namespace

void add_tool_commands(const Command& tools) {
  const auto choice = std::make_shared<ToolChoice>();
  const auto choosing = [&](Command command) {
    return command.option("TOOL", "", "Only this tool, as its server names it", choice->tool)
        .option("--server", "NAME", "Only this server's", choice->server)
        .option("--agent", "NAME", "Only this agent's", choice->agent);
  };
  const auto with_choice = [&](decltype(&list_pinned_tools) command) {
    return
        [command, choice](const Console& console, const Client& client) { return command(console, client, *choice); };
  };
  choosing(tools.add("list", "List the pinned tools", {"sayso tools list --held"}))
      .flag("--held", "Only those that have changed", choice->only_held)
      .calls(with_choice(list_pinned_tools));
  choosing(tools.add("diff", "Show what changed in each held tool", {"sayso tools diff --server github"}))
      .calls(with_choice(show_tool_changes));
  choosing(tools.add("accept", "Show the changes, ask, and release those tools",
                     {"sayso tools accept --server github", "sayso tools accept --digest sha256:9f2c…"}))
      .repeated("--digest", "DIGEST", "Accept this change without asking; may be repeated", choice->digests)
      .option("--comment", "TEXT", "For the log", choice->comment)
      .calls(with_choice(accept_tool_changes));
}

}  // namespace sayso::cli
