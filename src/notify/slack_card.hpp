// Slack's messages, in Block Kit. Outside text goes only into `plain_text`.
#pragma once

#include <optional>
#include <string>

#include "approval/commands.hpp"
#include "notify/notice.hpp"

namespace sayso::notify {

// All that a person must read before they may decide on a card, and what the card's buttons then vouch for.
struct Offer {
  std::string action;
  std::optional<std::string> said;  // The user's input.
  std::string input;                // Its digest, or `approval::no_input`.
  std::string button_value;
  bool is_grave = false;  // Approving takes a second step.
};

// Slack takes 3000 characters in a section, and a label goes before ours.
inline constexpr std::size_t max_section_bytes = 2900;
[[nodiscard]] bool fits_a_section(const std::optional<std::string>& text);

// These give the arguments of chat.postMessage and chat.update, but for where the message goes.
[[nodiscard]] json::Object slack_message(const Notice& notice, std::string_view remark = {});
[[nodiscard]] json::Object slack_message(const Notice& notice, const Offer& offer);
// For chat.postEphemeral. The text need not be inert.
[[nodiscard]] json::Object slack_aside(std::string_view text);

struct Pressed {
  std::string request;
  approval::Ballot ballot;
};
// Reads one of a click's `actions`. Nothing where it is not a card's Approve or Reject.
[[nodiscard]] std::optional<Pressed> read_button(const json::Value& action);

}  // namespace sayso::notify
