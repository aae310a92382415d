// `sayso stats`: how often the gate asks, and what people do about it.
#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/past.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"

namespace sayso::cli {
namespace {

std::size_t count_in(const json::Value& value) {
  return value.if_number() != nullptr ? value.if_number()->to_uint64().value_or(0) : 0;
}

std::string time_in(const json::Value& millis) {
  constexpr std::size_t second = 1000;
  if (millis.is_null()) return "-";
  const std::size_t count = count_in(millis);
  return count < second ? fmt::format("{}ms", count) : rough_duration(Duration(count));
}

Line bar_of(std::size_t count, std::size_t largest) {
  constexpr std::size_t longest = 30;
  std::string bar;
  // Rounded up, so that only nothing looks like nothing.
  for (std::size_t drawn = 0; drawn * largest < count * longest; ++drawn) bar += "█";
  return {bar, Style::accent};
}

void add_chart(Lines& to, const Line& title, const json::Value& bands) {
  std::size_t largest = 0;
  for (const json::Value& band : elements_of(bands)) largest = std::max(largest, count_in(band["count"]));
  if (largest == 0) return;
  append(to, {Line(), title});
  for (const json::Value& band : elements_of(bands)) {
    const std::size_t count = count_in(band["count"]);
    to.push_back(Line(fmt::format("  {:9}{:7}{}", plain(band["label"]), count, count > 0 ? " " : "")) +
                 bar_of(count, largest));
  }
}

void add_time_chart(Lines& to, std::string_view title, const json::Value& times) {
  add_chart(to,
            bold(title) +
                fmt::format(": median {}, 9 in 10 within {}", time_in(times["median_ms"]), time_in(times["p90_ms"])),
            times["bands"]);
}

Line asker_line(const json::Value& row) {
  if (!row["rule"].is_null()) return name_line(plain(row["rule"]));
  return row["tool"].is_null() ? dim("other tools") : dim("no rule: ") + name_line(plain(row["tool"]));
}

void add_rule_table(Lines& to, const json::Array& rules) {
  constexpr std::size_t max_name_columns = 32;
  std::vector<Lines> rows;
  Lines warnings;
  for (const json::Value& row : rules) {
    const json::Value& answers = row["answers"];
    const std::size_t approved = count_in(answers["approved"]);
    const std::size_t decided = approved + count_in(answers["edited"]) + count_in(answers["rejected"]);
    const Line asker = asker_line(row).cut(max_name_columns);
    // Rounded down, so that 100% means every one.
    rows.push_back({asker, plain(row["prompts"]), decided > 0 ? fmt::format("{}%", approved * 100 / decided) : "-",
                    plain(answers["rejected"]), plain(answers["expired"]), time_in(row["median_ms"])});
    if (row["rubber_stamped"] != true) continue;
    warnings.push_back((Line("warning: ", Style::warning) +
                        name_line(plain(row[row["rule"].is_null() ? "tool" : "rule"])).cut(max_name_columns) +
                        fmt::format(" was approved all {} times, within seconds. Is anybody reading it? See `sayso "
                                    "policy suggest`.",
                                    approved))
                           .prose());
  }
  if (rows.empty()) return;
  to.emplace_back();
  append(to,
         table({"ASKED BY", "PROMPTS", "APPROVED", "REJECTED", "EXPIRED", "MEDIAN"}, rows, Console::output_width()));
  append(to, warnings);
}

Lines stats_lines(const json::Value& stats) {
  const auto count = [&](std::string_view key) { return count_in(stats[key]); };
  Lines lines;
  add_field(lines, "Since",
            {to_the_second(stats["since"]) + (stats["complete"] == true ? "" : " (earlier calls are past the limit)")});
  add_field(lines, "Calls",
            {Line(fmt::format("{} in {}: {} allowed, {} approved in advance, {} asked about, {} denied", count("calls"),
                              counted(count("sessions"), "session"), count("allowed"), count("in_advance"),
                              count("prompts"), count("denied")))
                 .prose()});
  const json::Value& shadow = stats["in_shadow"];
  if (std::ranges::any_of(policy::effects.all, [&](std::string_view effect) { return count_in(shadow[effect]) > 0; })) {
    add_field(lines, "Shadow",
              {Line(fmt::format("not enforced: would have allowed {}, asked about {} and denied {}",
                                plain(shadow["allow"]), plain(shadow["confirm"]), plain(shadow["deny"])),
                    Style::warning)
                   .prose()});
  }
  add_field(lines, "Expired",
            {fmt::format("{} unanswered, {} approved but never run", plain(stats["answers"]["expired"]),
                         count("approved_unused"))});
  add_chart(lines, bold("Sessions, by their number of prompts"), stats["prompts_per_session"]);
  add_rule_table(lines, elements_of(stats["rules"]));
  add_time_chart(lines, "Human time, from proposal to decision", stats["human_time"]);
  add_time_chart(lines, "System time, from approval to claim", stats["system_time"]);
  return lines;
}

Result<> show_stats(const Console& console, const Client& client, const Setting& period) {
  const Setting since = SAYSO_TRY(moment(period.value_or("30d")));
  const json::Value stats = SAYSO_TRY(client.get("/v1/stats", {{"since", since}}));
  SAYSO_TRY(warn_of_shadow(console, client));
  return console.report(stats, stats_lines(stats));
}

}  // namespace

void add_stats_command(const Command& parent) {
  const auto since = std::make_shared<Setting>();
  parent
      .add("stats", "Show how often people are asked, and their answers",
           {"sayso stats", "sayso stats --since 7d --json"})
      .option("--since", "WHEN", "7d (ago) or 2030-01-31; default: 30d", *since)
      .calls([since](const Console& console, const Client& client) { return show_stats(console, client, *since); });
}

}  // namespace sayso::cli
