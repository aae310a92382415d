#include "notify/notice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "approval/quorum.hpp"
#include "base/ascii.hpp"
#include "base/text.hpp"
#include "gate/masking.hpp"
#include "json/canonical.hpp"
#include "notify/inert.hpp"

namespace sayso::notify {
namespace {

using approval::Request;
using approval::State;
using store::Topic;

constexpr std::size_t max_name_bytes = 150;
constexpr std::size_t max_sentence_bytes = 400;
constexpr std::size_t max_findings_told = 3;

// Cut after it has been made inert, since that can make it many times longer.
std::string brief(std::string_view text, std::size_t max_bytes) {
  return shortened(inert(shortened(text, max_bytes)), max_bytes);
}

std::string_view heading_while_pending(Topic topic) {
  switch (topic) {
    case Topic::changed:
      return "Changed, and needs approval again";
    case Topic::input:
      return "Approval needed, and the user has said more";
    case Topic::reminder:
      return "Still waiting for approval";
    case Topic::escalated:
      return "Escalated for approval";
    case Topic::held:
      return "Overdue, and held for approval";
    default:
      return "Approval needed";
  }
}

std::string_view heading_of_question(Topic topic) {
  const bool is_late = topic == Topic::reminder || topic == Topic::escalated || topic == Topic::held;
  return is_late ? "Still waiting for an answer" : "Answer needed";
}

std::string_view heading_once_closed(State state) {
  switch (state) {
    case State::denied:
      return "Denied by the policy";
    case State::rejected:
      return "Rejected";
    case State::expired:
      return "Expired";
    case State::cancelled:
      return "Cancelled";
    case State::answered:
      return "Answered";
    default:
      return "Approved";
  }
}

std::string still_needed(const Request& request, const approval::People& people) {
  const approval::Voters voters = approval::in_favour(request, people);
  std::vector<std::string> needs;
  for (const approval::Need& need : request.judgement.needs) {
    if (approval::is_met(need, voters, request.action)) continue;
    std::vector<std::string> ways;
    for (const policy::Approval& approval : need.reached()) {
      ways.push_back(fmt::format("{}", fmt::join(approval::unfilled(approval, voters, request.action), " and ")));
    }
    needs.push_back(fmt::format("{}", fmt::join(ways, ", or ")));
  }
  return needs.empty() ? "one more vote" : fmt::format("{}", fmt::join(needs, "; also "));
}

std::string voters_for(approval::Choice choice, const Request& request) {
  std::vector<std::string_view> people;
  for (const approval::Vote& vote : request.votes) {
    if (vote.choice == choice) people.push_back(vote.person);
  }
  return fmt::format("{}", fmt::join(people, ", "));
}

std::string key_text(const std::string& key) { return is_word(key, "_") ? key : json::canonical(json::Value(key)); }

// Values are JSON, so a string cannot pass for a number or end its line. Stops soon after `max_bytes`.
void add_values(const std::string& path, const json::Value& value, std::size_t max_bytes, std::string& lines) {
  if (lines.size() > max_bytes) return;
  if (const json::Object* members = value.if_object(); members != nullptr && !members->empty()) {
    for (const auto& [key, member] : *members) {
      add_values(path + (path.empty() ? "" : " › ") + key_text(key), member, max_bytes, lines);
    }
  } else if (const json::Array* items = value.if_array(); items != nullptr && !items->empty()) {
    std::size_t number = 0;
    for (const json::Value& item : *items) add_values(fmt::format("{} › #{}", path, ++number), item, max_bytes, lines);
  } else {
    lines += inert(fmt::format("{}: {}", path, json::canonical(value))) + '\n';
  }
}

std::optional<std::string> if_within(std::string lines, std::size_t max_bytes) {
  lines.pop_back();
  return lines.size() <= max_bytes ? std::optional(std::move(lines)) : std::nullopt;
}

}  // namespace

Notice notice_of(Topic topic, const Request& request, const gate::Config& config, std::string_view public_url) {
  const Action& action = request.action;
  const approval::Judgement& judgement = request.judgement;
  const gate::Masking masking = gate::outward_masking_of(config, request);
  // Only for the agent's own words. It chooses the secrets, so it could blot out any other text that this is used on.
  const auto scrubbed = [&](const std::string& text) { return policy::scrubbed(text, action.args(), masking.secrets); };
  const bool is_pending = request.state == State::pending;
  const std::string_view heading = action.is_question() ? heading_of_question(topic) : heading_while_pending(topic);
  Notice notice{.heading = std::string(is_pending ? heading : heading_once_closed(request.state)),
                .headline = brief(masking.summary.value_or("Call " + action.tool()), max_sentence_bytes),
                .url = fmt::format("{}/requests/{}", public_url, request.id)};
  const auto add = [&](std::string_view label, const std::string& text, std::size_t max_bytes = max_name_bytes) {
    if (!text.empty()) notice.facts.push_back(fmt::format("{}: {}", label, brief(text, max_bytes)));
  };
  if (!action.is_question()) add("Tool", action.tool());
  add("Agent", action.agent());
  add("On behalf of", scrubbed(action.on_behalf_of().value_or("")));
  if (is_pending) add("Session", scrubbed(action.session()));
  if (is_pending && action.is_question()) {
    add("Take care", "these are the agent's own words, and an answer approves nothing");
  } else if (is_pending) {
    add("Risk", std::string(policy::risks.of(judgement.risk)));
    const auto findings = std::span(masking.findings).first(std::min(masking.findings.size(), max_findings_told));
    for (const inspect::Finding& finding : findings) add("The call", inspect::in_words(finding), max_sentence_bytes);
    if (findings.size() < masking.findings.size()) add("The call", "does more, which Sayso lists");
    if (judgement.reversible) add("Can be undone", *judgement.reversible ? "yes" : "no");
    add("To undo", judgement.undo.value_or(""), max_sentence_bytes);
    // The reason was written with only the secrets of its day left out.
    if (masking.secrets == judgement.secrets) add("Why you are asked", judgement.reason, max_sentence_bytes);
    add("Still needs", still_needed(request, config.people));
  }
  if (const auto deadline = is_pending ? request.deadline() : std::nullopt) {
    const std::string at = format_instant(*deadline);
    notice.facts.push_back(fmt::format("Decide by: {} {} UTC", at.substr(0, 10), at.substr(11, 5)));
  }
  add("Answered by", request.answered_by.value_or(""));
  add("Approved by", voters_for(approval::Choice::approve, request));
  if (request.claim && request.claim->at_host) add("Left to", "the prompt of the agent's host");
  add("Rejected by", voters_for(approval::Choice::reject, request));
  return notice;
}

Notice notice_of_flood(std::span<const store::Item> items, std::string_view public_url) {
  Notice notice{.heading = "Many approvals needed",
                .headline = fmt::format("{} requests from {} are waiting", items.size(),
                                        brief(items.front().agent, max_name_bytes)),
                .url = fmt::format("{}/", public_url)};
  for (const auto& [topic, label] : {std::pair(Topic::escalated, "Escalated"), std::pair(Topic::held, "Overdue")}) {
    if (const auto count = std::ranges::count(items, topic, &store::Item::topic); count > 0) {
      notice.facts.push_back(fmt::format("{}: {}", label, count));
    }
  }
  return notice;
}

Notice notice_of_test(std::string_view channel) {
  return {.heading = "Test", .headline = "Sayso can reach you here", .facts = {"Channel: " + inert(channel)}};
}

std::optional<std::string> whole_action(const Action& action, std::size_t max_bytes) {
  if (action.canonical().size() > 2 * max_bytes) return std::nullopt;
  std::string lines;
  if (action.args().as_object().empty()) {
    lines = "(no arguments)\n";
  } else {
    add_values("", action.args(), max_bytes, lines);
  }
  if (!action.context().as_object().empty()) add_values("(context)", action.context(), max_bytes, lines);
  return if_within(std::move(lines), max_bytes);
}

std::optional<std::string> whole_input(const store::Input& input, std::size_t max_bytes) {
  if (input.text.size() > max_bytes) return std::nullopt;
  std::string lines = input.text.empty() ? "│\n" : "";
  for (const auto piece : std::views::split(input.text, '\n')) {
    std::string_view line(piece.begin(), piece.end());
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines += "│ " + inert(line) + '\n';
  }
  return if_within(std::move(lines), max_bytes);
}

bool names_fit(const Action& action) {
  return std::ranges::all_of(
      std::array{action.tool(), action.agent(), action.session(), action.on_behalf_of().value_or("")},
      [](const std::string& name) { return inert(name).size() <= max_name_bytes; });
}

}  // namespace sayso::notify
