#include <fmt/format.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/bound_files.hpp"
#include "cli/commands.hpp"
#include "cli/event_view.hpp"
#include "cli/past.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"

namespace sayso::cli {
namespace {

using client::Request;
using client::Walk;

}  // namespace

Result<Setting> moment(const Setting& text) {
  if (!text) return std::nullopt;
  if (const auto ago = parse_duration(*text)) return format_instant(wall_clock() - *ago);
  if (const auto instant = parse_instant(text->contains('T') ? *text : *text + "T00:00:00Z")) {
    return format_instant(*instant);
  }
  return invalid(fmt::format("{} is not a time", in_quotes(*text)),
                 "write how long ago (90s, 2h, 7d), a date (2030-01-31) or a time (2030-01-31T09:30:00Z)");
}

Result<> list_requests(const Console& console, const Client& client, const RequestFilter& filter) {
  json::Array documents;
  std::vector<Lines> rows;
  const auto add = [&](const json::Value& document) -> Result<Walk> {
    rows.push_back(request_row(SAYSO_TRY(Request::read(document)), wall_clock()));
    if (console.wants_json()) documents.push_back(document);
    return Walk::go_on;
  };
  SAYSO_TRY(client.walk("/v1/requests", filter.query(), "requests", add));
  SAYSO_TRY(warn_of_shadow(console, client));
  if (rows.empty()) console.remark(fmt::format("No {} requests.", filter.state));
  return console.report(json::Object{{"requests", std::move(documents)}},
                        rows.empty() ? Lines() : table(request_headings, rows, Console::output_width()));
}

Result<> show_request(const Console& console, const Client& client, const std::string& name) {
  const Request request = SAYSO_TRY(client.find_request(name));
  json::Array history;
  SAYSO_TRY(client.walk("/v1/events", {{"request", request.id()}, {"order", "oldest"}}, "events",
                        [&](const json::Value& row) {
                          history.push_back(row);
                          return Walk::go_on;
                        }));
  json::Object document = request.document().as_object();
  const json::Array files = SAYSO_TRY(fetch_bound_files(client, request));
  if (console.wants_json()) {
    if (!files.empty()) document.set("files", files);
    document.set("history", std::move(history));
    return console.report(document, {});
  }

  Lines lines = request_view(request, wall_clock());
  append(lines, bound_file_lines(files));
  if (document.contains("result")) add_field(lines, "Result", value_lines(request["result"]));
  append(lines, {Line(), dim("History")});
  for (const json::Value& row : history) append(lines, event_view(row, EventPlace::history));
  return Console::print(lines);
}

Result<> show_log(const Console& console, const Client& client, const EventFilter& filter) {
  Setting request;
  if (filter.request) request = SAYSO_TRY(client.find_request(*filter.request)).id();
  const Setting since = SAYSO_TRY(moment(filter.since));
  const Setting until = SAYSO_TRY(moment(filter.until));
  const client::Query query{{"request", request},    {"type", filter.type},
                            {"actor", filter.actor}, {"agent", filter.agent},
                            {"tool", filter.tool},   {"since", since},
                            {"until", until},        {"order", filter.all ? "oldest" : "newest"}};
  const auto print = [&](const json::Value& row) { return console.report(row, event_view(row, EventPlace::log)); };

  // The whole log streams. Its end is gathered backwards, and then printed in order.
  json::Array latest;
  std::uint64_t found = 0;
  const auto take = [&](const json::Value& row) -> Result<Walk> {
    ++found;
    if (filter.all) {
      SAYSO_TRY(print(row));
    } else if (found > filter.limit) {
      console.remark(
          dim(fmt::format("The last {} only; --limit or --all shows more.", counted(filter.limit, "event"))));
      return Walk::stop;
    } else {
      latest.push_back(row);
    }
    return Walk::go_on;
  };
  SAYSO_TRY(client.walk("/v1/events", query, "events", take));
  if (found == 0) console.remark("No events match.");
  std::ranges::reverse(latest);
  for (const json::Value& row : latest) SAYSO_TRY(print(row));
  return {};
}

}  // namespace sayso::cli
