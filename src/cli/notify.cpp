#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "notify/trial.hpp"

namespace sayso::cli {
namespace {

Result<> test_channels(const Console& console, const std::string& file, const Setting& only) {
  json::Array results;
  Lines lines;
  std::size_t failed = 0;
  for (const auto& [channel, type, person, error] : SAYSO_TRY(notify::try_channels(file, only))) {
    results.emplace_back(json::Object{{"channel", channel}, {"type", type}, {"person", person}, {"error", error}});
    const Line outcome = error ? Line("failed", Style::bad) + ": " + *error : Line("ok", Style::good);
    lines.push_back((bold(channel) + dim(" (" + type + (person ? ", " + *person : "") + ") ") + outcome).prose());
    if (error) ++failed;
  }
  SAYSO_TRY(console.report(json::Object{{"results", results}}, lines));
  if (failed == 0) return {};
  return invalid(fmt::format("{} of {} failed", failed, counted(results.size(), "test")),
                 "mend what is reported above, and try again");
}

// Errors get lines of their own, since a table would cut them.
Result<> report_status(const Console& console, const json::Value& status) {
  std::vector<Lines> rows;
  for (const json::Value& channel : elements_of(status["channels"])) {
    const json::Value& delivered = channel["last_delivered_at"];
    rows.push_back({bold(plain(channel["name"])), plain(channel["type"]), plain(channel["waiting"]),
                    plain(channel["failed"]), delivered.is_null() ? dim("never") : Line(to_the_second(delivered))});
  }
  if (rows.empty()) return console.report(status, {"There are no channels. Start the server with --notify FILE."});
  Lines lines = table({"CHANNEL", "TYPE", "WAITING", "GIVEN UP", "LAST DELIVERED"}, rows, Console::output_width());
  if (!elements_of(status["failures"]).empty()) lines.emplace_back();
  for (const json::Value& failure : elements_of(status["failures"])) {
    const json::Value& next = failure["next_attempt_at"];
    const Line outlook = next.is_null() ? Line("given up", Style::bad) : Line("next try ") + to_the_second(next);
    lines.push_back((bold(plain(failure["channel"])) + ": " + plain(failure["error"]) + " (" + outlook + ")").prose());
  }
  return console.report(status, lines);
}

Result<> show_status(const Console& console, const Client& client) {
  return report_status(console, SAYSO_TRY(client.get("/v1/notifications")));
}

Result<> retry_failures(const Console& console, const Client& client) {
  return report_status(console, SAYSO_TRY(client.post("/v1/notifications/retry")));
}

}  // namespace

void add_notify_commands(const Command& notify) {
  struct Flags {
    std::string file;
    Setting channel;
  };
  const auto flags = std::make_shared<Flags>();
  notify
      .add("test", "Check a file, and send a test message to each channel",
           {"sayso notify test notify.yaml", "sayso notify test notify.yaml --channel finance"})
      .required("FILE", "", "The file for `sayso serve --notify`", flags->file)
      .option("--channel", "NAME", "Try only this one", flags->channel)
      .runs([flags](const Console& console, const GateChoice&) {
        return test_channels(console, flags->file, flags->channel);
      });
  notify.add("status", "Show what waits, and what has failed", {"sayso notify status"}).calls(show_status);
  notify.add("retry", "Try again now all that has failed", {"sayso notify retry"}).calls(retry_failures);
}

}  // namespace sayso::cli
