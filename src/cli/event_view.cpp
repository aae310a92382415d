#include "cli/event_view.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"

namespace sayso::cli {
namespace {

// Who did what to what.
Line event_headline(const json::Value& event, EventPlace place) {
  constexpr std::size_t actor_columns = 8;
  Line line = name_line(plain(event["actor"])).padded(actor_columns) + " " + term_line(plain(event["type"]));
  if (!event["vote"].is_null()) line += " " + term_line(plain(event["vote"]));
  for (const std::string_view key : {"tool", "kind", "scope", "name"}) {
    if (place == EventPlace::log && !event[key].is_null()) line += " " + name_line(plain(event[key]));
  }
  const json::Value& state = event["state"];
  const bool state_stood = event["type"] == "refused" || (state == "pending" && event["type"] != "proposed");
  if (!state.is_null() && state != event["type"] && !state_stood) line += " → " + term_line(plain(state));
  if (!event["shadow"].is_null()) line += ", in shadow mode, " + shadow_line(event["shadow"]);
  return line;
}

// Every other member, so that a type of event added later still shows all that it says.
Line event_details(const json::Value& event) {
  constexpr std::size_t short_digest_size = 19;
  static constexpr std::string_view shown_elsewhere[] = {"type",
                                                         "at",
                                                         "actor",
                                                         "actor_kind",
                                                         "request",
                                                         "agent",
                                                         "tool",
                                                         "kind",
                                                         "scope",
                                                         "name",
                                                         "vote",
                                                         "comment",
                                                         "state",
                                                         "revision",
                                                         "digest",
                                                         "payload_digest",
                                                         "previous_digest",
                                                         "shadow"};
  Line line;
  for (const auto& [key, value] : event.as_object()) {
    const std::string text = plain(value);
    const bool policy_in_passing = key == "policy" && !event["request"].is_null();
    if (text.empty() || value == false || policy_in_passing || std::ranges::count(shown_elsewhere, key) > 0) continue;
    line += (line.empty() ? "" : " ") + dim(key + "=");
    if (key == "passkey") {
      line += "signed";
    } else if (Digest::parse(text)) {
      line += shortened(text, short_digest_size);
    } else {
      line += value.if_array() ? Line(text) : name_line(text);
    }
  }
  return line;
}

}  // namespace

Lines event_view(const json::Value& row, EventPlace place) {
  constexpr std::size_t usual_width = 80;
  constexpr std::size_t max_args_columns = 150;
  const json::Value& event = row["event"];
  const json::Value& payload = row["payload"];

  Line start = dim(to_the_second(event["at"])) + " ";
  if (place == EventPlace::log) start += bold(short_id(plain(event["request"]))).padded(short_id_digits + 1);
  Line headline = start + event_headline(event, place).exact();

  Lines more;
  if (Line details = event_details(event); !details.empty()) {
    if (headline.columns() + details.columns() < usual_width) {
      headline += " " + details;
    } else {
      more.push_back(std::move(details).exact());
    }
  }
  if (!payload["previous_action"].is_null()) {
    append(more, change_lines(payload["previous_action"]["args"], payload["action"]["args"]));
  } else if (place == EventPlace::log && !payload["action"].is_null()) {
    more.push_back(value_line(payload["action"]["args"]).cut(max_args_columns).exact());
  }
  if (!payload["offered_action"].is_null()) {
    Line offered = dim(event["rewritten"] == true ? "ran " : "offered ") + value_line(payload["offered_action"]);
    more.push_back((place == EventPlace::log ? offered.cut(max_args_columns) : std::move(offered)).exact());
  }
  if (event["state"] == "denied" && !payload["reason"].is_null())
    more.push_back(Line(plain(payload["reason"])).exact());
  if (event["type"] == "input") append(more, text_block(plain(payload["text"])));
  if (event["type"] == "answered") more.push_back(value_line(payload["answer"]).cut(max_args_columns).exact());
  if (!event["comment"].is_null()) append(more, text_block(plain(event["comment"])));

  Lines lines{headline};
  append(lines, more, spaces(label_columns), spaces(label_columns));
  return lines;
}

}  // namespace sayso::cli
