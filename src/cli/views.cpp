#include "cli/views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "cli/answer.hpp"
#include "cli/values.hpp"

namespace sayso::cli {
namespace {

using namespace std::chrono_literals;
using client::Request;

std::string age(const json::Value& at, Instant now) {
  const auto instant = parse_instant(plain(at));
  return instant ? rough_duration(now - *instant) : "?";
}

Line prose(const json::Value& text) { return Line(plain(text)).prose(); }

Line state_line(const Request& request, Instant now) {
  Line line = term_line(request.state());
  if (const auto deadline = parse_instant(plain(request["expires_at"])); deadline && *deadline > now) {
    line += fmt::format(", for {} more", rough_duration(*deadline - now));
  }
  if (request["proposed_digest"] != request["digest"]) line += ", " + Line("edited", Style::warning);
  if (request["approved_at_host"] == true) line += ", left to the host's own prompt";
  if (request["rewritten"] == true) line += ", " + Line("but other arguments ran", Style::bad);
  return line +
         dim(fmt::format(" (proposed {} ago, revision {})", age(request["created_at"], now), request.revision()));
}

Lines finding_lines(const Request& request) {
  Lines lines;
  for (const json::Value& finding : elements_of(request["findings"])) {
    const bool is_routine = finding["risk"] == "read" || finding["risk"] == "mutate";
    lines.push_back(Line(plain(finding["text"]), is_routine ? Style::plain : Style::warning).exact());
  }
  return lines;
}

Lines approval_lines(const Request& request) {
  if (request.action().is_question()) return {Line(answerers(request)).exact()};
  const auto describe = [](const json::Value& approval) {
    Line needs = plain(approval["require"]) + dim(fmt::format(" ({})", plain(approval["name"])));
    if (approval["passkey"] == true) needs += ", by passkey";
    if (approval["met"] == true) return needs + ": " + Line("met", Style::good);
    if (approval["missing"] == approval["require"]) return needs;
    return needs + ": " + Line("still lacks " + plain(approval["missing"]), Style::warning);
  };
  Lines lines;
  for (const json::Value& approval : elements_of(request["approvals"])) {
    lines.push_back(describe(approval).exact());
    for (const json::Value& other : elements_of(approval["escalated_to"])) {
      lines.push_back(("  or " + describe(other)).exact());
    }
  }
  return lines;
}

Lines vote_lines(const Request& request, Instant now) {
  Lines lines;
  for (const json::Value& vote : elements_of(request["votes"])) {
    Line line = name_line(plain(vote["person"])) + " " + term_line(vote["vote"] == "approve" ? "approved" : "rejected");
    if (!vote["plan"].is_null()) line += " the plan " + short_id(plain(vote["plan"]));
    if (!vote["grant"].is_null()) line += " in advance, by the grant " + short_id(plain(vote["grant"]));
    lines.push_back((line + dim(fmt::format(" {} ago", age(vote["at"], now)))).exact());
    if (!vote["comment"].is_null()) append(lines, text_block(plain(vote["comment"])));
  }
  return lines;
}

// The roles that have yet to vote.
std::string missing_roles(const Request& request) {
  if (request.state() != "pending") return "";
  if (request.action().is_question()) return answerers(request);
  json::Array roles;
  for (const json::Value& approval : elements_of(request["approvals"])) {
    if (approval["met"] != true) roles.push_back(approval["missing"]);
  }
  return plain(roles);
}

}  // namespace

std::string short_id(std::string_view id) {
  return std::string(id.substr(id.size() - std::min(id.size(), short_id_digits)));
}

std::string rough_duration(Duration duration) {
  using std::chrono::round;
  if (duration >= 48h) return fmt::format("{}d", round<std::chrono::days>(duration).count());
  if (duration >= 90min) return fmt::format("{}h", round<std::chrono::hours>(duration).count());
  if (duration >= 90s) return fmt::format("{}m", round<std::chrono::minutes>(duration).count());
  return fmt::format("{}s", std::max(duration, 0ms) / 1s);
}

std::string to_the_second(const json::Value& at) {
  const std::string text = plain(at);
  return text.substr(0, text.find_first_of(".Z")) + 'Z';
}

Line term_line(std::string_view term) {
  using enum Style;
  static const std::map<std::string_view, Style> styles{
      {"allow", good},      {"approve", good},    {"approved", good},   {"claimed", good},     {"succeeded", good},
      {"confirm", warning}, {"pending", warning}, {"unknown", warning}, {"external", warning}, {"edited", warning},
      {"deny", bad},        {"denied", bad},      {"reject", bad},      {"rejected", bad},     {"failed", bad},
      {"refused", bad},     {"frozen", bad},      {"destructive", bad}, {"answered", good}};
  const auto found = styles.find(term);
  return {term, found != styles.end() ? found->second : Style::plain};
}

Line shadow_line(const json::Value& shadow) {
  return Line("NOT ENFORCED", Style::warning) + ": " + term_line(plain(shadow["effect"])) +
         (shadow["rule"].is_null() ? Line() : " by " + name_line(plain(shadow["rule"])));
}

void add_field(Lines& to, std::string_view label, const Lines& lines) {
  append(to, lines, dim(label).padded(label_columns), spaces(label_columns));
}

Lines request_view(const Request& request, Instant now) {
  Lines lines;
  add_field(lines, "Request",
            {(request.id().substr(0, Request::id_digits - short_id_digits) + bold(short_id(request.id()))).exact()});
  add_field(lines, "State", {state_line(request, now).prose()});
  if (!request["frozen"].is_null()) add_field(lines, "Frozen", {Line(plain(request["frozen"]), Style::bad).exact()});
  if (!request["shadow"].is_null()) add_field(lines, "Shadow", {shadow_line(request["shadow"]).exact()});
  add_field(lines, "Risk", {term_line(plain(request["risk"]))});
  add_field(lines, "Does", finding_lines(request));
  add_field(lines, "Reason", {prose(request["reason"])});
  add_field(lines, "Needs", approval_lines(request));
  add_field(lines, "Votes", vote_lines(request, now));
  const Action& action = request.action();
  if (request["editable"].if_array() && !action.is_question()) {
    add_field(lines, "Editable",
              {elements_of(request["editable"]).empty() ? dim("nothing") : prose(request["editable"])});
  }
  if (!request["summary"].is_null() && !action.is_question())
    add_field(lines, "Summary", {Line(plain(request["summary"])).exact()});
  if (!request["next_step"].is_null()) {
    const auto claimed = std::ranges::count(elements_of(request["claimed_steps"]), false, &json::Value::is_null);
    add_field(lines, "Steps", {fmt::format("{} of {} claimed", claimed, action.steps().size())});
  }
  if (!request["off_plan"].is_null()) {
    add_field(lines, "Plan",
              {Line("Not a due step of the plan " + short_id(plain(request["off_plan"])), Style::warning)});
  }
  if (const json::Value& reversible = request["reversible"]; !reversible.is_null() || !request["undo"].is_null()) {
    const Line verdict = reversible == false ? Line("Cannot be undone. ", Style::bad)
                                             : Line(reversible == true ? "Can be undone. " : "");
    add_field(lines, "Undo", {(verdict + plain(request["undo"])).prose()});
  }
  if (!request["input"].is_null()) {
    Lines input{dim("What the user last said, as the agent reports it:").prose()};
    append(input, text_block(plain(request["input"]["text"])));
    lines.emplace_back();
    add_field(lines, "Input", input);
  }
  if (!request["note"].is_null()) {
    Lines note{Line("The agent's own words, unverified:", Style::warning).prose()};
    append(note, text_block(plain(request["note"])));
    lines.emplace_back();
    add_field(lines, "Note", note);
  }

  lines.emplace_back();
  add_field(lines, "Agent", {name_line(action.agent()).exact()});
  if (action.on_behalf_of()) add_field(lines, "For", {name_line(*action.on_behalf_of()).exact()});
  add_field(lines, "Session", {name_line(action.session()).exact()});
  if (!action.context().as_object().empty()) add_field(lines, "Context", value_lines(action.context()));
  if (action.is_erased()) {
    add_field(lines, "Tool", {name_line(action.tool()).exact()});
    add_field(lines, "Args", {dim("Erased by retention")});
  } else if (action.is_question()) {
    append(lines, question_lines(request));
  } else {
    add_field(lines, "Tool", {name_line(action.tool()).exact()});
    add_field(lines, "Args", value_lines(action.args()));
  }
  add_field(lines, "Digest", {Line(action.digest().text()).exact()});
  return lines;
}

Line standing_line(const Request& request) {
  Line line = "Request " + bold(short_id(request.id())) + " is " + term_line(request.state());
  if (const std::string roles = missing_roles(request); !roles.empty()) line += ", and needs " + roles;
  if (!request["frozen"].is_null()) line += ", but cannot run: " + plain(request["frozen"]);
  return (line + ".").prose();
}

Lines request_row(const Request& request, Instant now) {
  constexpr std::size_t max_gist_bytes = 200;
  const Action& action = request.action();
  const std::string gist = request["summary"].is_null() ? json_line(action.args()) : plain(request["summary"]);
  const std::string roles = missing_roles(request);
  return {bold(short_id(request.id())),
          age(request["created_at"], now),
          name_line(action.agent()),
          name_line(action.tool()),
          roles.empty() ? "-" : roles,
          Line(request["frozen"].is_null() ? "" : "frozen: ", Style::bad) + shortened(gist, max_gist_bytes)};
}

}  // namespace sayso::cli
