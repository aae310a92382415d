#include "notify/slack_card.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "json/fields.hpp"
#include "json/parse.hpp"
#include "notify/inert.hpp"

namespace sayso::notify {
namespace {

using approval::Choice;
using json::Array;
using json::Object;

// More than this is not read on a phone.
constexpr std::ptrdiff_t max_section_lines = 40;

std::string escaped(std::string_view text) {
  std::string entities;
  for (const char letter : text) {
    switch (letter) {
      case '&':
        entities += "&amp;";
        break;
      case '<':
        entities += "&lt;";
        break;
      case '>':
        entities += "&gt;";
        break;
      default:
        entities += letter;
    }
  }
  return entities;
}

Object plain(std::string_view text) { return {{"type", "plain_text"}, {"text", escaped(text)}, {"emoji", false}}; }

// Without `expand`, a long one is folded behind "see more".
Object section(std::string_view text) { return {{"type", "section"}, {"text", plain(text)}, {"expand", true}}; }

// Only for our own words.
Object markup(std::string text) {
  return {{"type", "section"}, {"text", Object{{"type", "mrkdwn"}, {"text", std::move(text)}, {"verbatim", true}}}};
}

Array opening_blocks(const Notice& notice) {
  Array blocks{Object{{"type", "header"}, {"text", plain(notice.heading)}}};
  if (!notice.headline.empty()) blocks.emplace_back(section(notice.headline));
  std::string facts;
  for (const std::string& fact : notice.facts) {
    if (escaped(facts + fact).size() > max_section_bytes) blocks.emplace_back(section(std::exchange(facts, {})));
    facts += (facts.empty() ? "" : "\n") + fact;
  }
  if (!facts.empty()) blocks.emplace_back(section(facts));
  return blocks;
}

Object message_of(const Notice& notice, Array blocks) {
  if (!notice.url.empty()) blocks.emplace_back(markup(fmt::format("<{}|Open in Sayso>", escaped(notice.url))));
  const std::string text = notice.headline.empty() ? notice.heading : notice.heading + ": " + notice.headline;
  return {{"text", escaped(text)}, {"blocks", std::move(blocks)}, {"mrkdwn", false},      {"parse", "none"},
          {"link_names", false},   {"unfurl_links", false},       {"unfurl_media", false}};
}

Object button(Choice choice, std::string_view label, const Offer& offer) {
  return {{"type", "button"},
          {"action_id", approval::choices.of(choice)},
          {"text", plain(label)},
          {"value", offer.button_value}};
}

Result<Pressed> read_value(Choice choice, std::string_view text) {
  constexpr std::size_t max_bytes = 128;
  json::Value parsed = SAYSO_TRY(json::parse(text));
  auto value = SAYSO_TRY(json::Fields::of(std::move(parsed), "the value", {"request", "digest", "revision", "input"}));
  const std::string digest = SAYSO_TRY(value.string("digest", max_bytes));
  return Pressed{SAYSO_TRY(value.string("request", max_bytes)),
                 {.choice = choice,
                  .digest = SAYSO_TRY(Digest::parse(digest)),
                  // No request has revision 0, so a click without one is stale.
                  .revision = SAYSO_TRY(value.optional_integer("revision")).value_or(0),
                  .input = SAYSO_TRY(value.string("input", max_bytes)),
                  .via = "slack"}};
}

}  // namespace

bool fits_a_section(const std::optional<std::string>& text) {
  return text && escaped(*text).size() <= max_section_bytes && std::ranges::count(*text, '\n') < max_section_lines;
}

Object slack_message(const Notice& notice, std::string_view remark) {
  Array blocks = opening_blocks(notice);
  if (!remark.empty()) blocks.emplace_back(section(remark));
  return message_of(notice, std::move(blocks));
}

Object slack_message(const Notice& notice, const Offer& offer) {
  Array blocks = opening_blocks(notice);
  blocks.insert(blocks.end(), {markup("*Arguments*"), section(offer.action)});
  if (offer.said) {
    blocks.insert(blocks.end(), {markup("*What the user last said*, as the agent reports it"), section(*offer.said)});
  }
  Object approve = button(Choice::approve, "Approve", offer);
  approve.set("style", offer.is_grave ? "danger" : "primary");
  if (offer.is_grave) {
    approve.set("confirm", Object{{"title", plain("Approve this?")},
                                  {"text", plain("This action is destructive, or cannot be undone.")},
                                  {"confirm", plain("Approve")},
                                  {"deny", plain("Go back")},
                                  {"style", "danger"}});
  }
  blocks.emplace_back(
      Object{{"type", "actions"}, {"elements", Array{std::move(approve), button(Choice::reject, "Reject", offer)}}});
  return message_of(notice, std::move(blocks));
}

Object slack_aside(std::string_view text) {
  const std::string safe = inert(text);
  return {{"text", escaped(safe)}, {"blocks", Array{section(safe)}}, {"parse", "none"}, {"link_names", false}};
}

std::optional<Pressed> read_button(const json::Value& action) {
  const std::string* id = action["action_id"].if_string();
  const std::string* value = action["value"].if_string();
  const auto choice = id != nullptr ? approval::choices.parse(*id) : std::nullopt;
  if (!choice || value == nullptr) return std::nullopt;
  auto pressed = read_value(*choice, *value);
  return pressed ? std::optional(*std::move(pressed)) : std::nullopt;
}

}  // namespace sayso::notify
