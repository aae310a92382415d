#include "policy/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "inspect/binding.hpp"
#include "inspect/patch.hpp"
#include "inspect/sql.hpp"
#include "inspect/url.hpp"
#include "policy/secrets.hpp"
#include "programs/programs.hpp"

namespace sayso::policy {
namespace {

using inspect::Place;
using Deed = inspect::Kind;

// The values at a dotted path, through any lists on the way. A key may itself hold a dot.
void values_at(const json::Value& value, std::string_view path, std::vector<const json::Value*>& found) {
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) values_at(item, path, found);
    return;
  }
  if (value.if_object() == nullptr) {
    // The call is not shaped as the policy expects, so the tool may find a path where this does not.
    static const json::Value misshapen = json::Object();
    if (!value.is_null()) found.push_back(&misshapen);
    return;
  }
  if (!value[path].is_null()) found.push_back(&value[path]);
  for (auto dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    values_at(value[path.substr(0, dot)], path.substr(dot + 1), found);
  }
}

bool is_list_of_strings(const json::Value& value) {
  return value.if_array() != nullptr &&
         std::ranges::all_of(value.as_array(), [](const json::Value& item) { return item.if_string() != nullptr; });
}

class ArgumentReader {
 public:
  ArgumentReader(const Policy& policy, inspect::Report& report)
      : policy_(policy), report_(report), from_(report.world().cwd()) {}

  void read_all(const Tool& tool, const json::Value& args) {
    bool found_any = false;
    std::vector<std::string_view> sought;
    for (const auto& [name, kind] : tool.inspect) {
      std::vector<const json::Value*> values;
      values_at(args, name, values);
      if (kind == Argument::content) continue;
      if (kind == Argument::cwd) {
        for (const json::Value* value : values) change_folder(*value, values.size() == 1);
        continue;
      }
      const bool means_cwd = kind == Argument::search || kind == Argument::list;
      std::erase_if(values, [](const json::Value* value) { return *value == json::Array(); });
      if (means_cwd && values.empty()) read_text(kind, ".");
      for (const json::Value* value : values) read(name, kind, *value);
      sought.emplace_back(name);
      found_any = found_any || means_cwd || !values.empty();
    }
    if (found_any) return;
    report_.add_opaque(
        "the call", fmt::format("it has none of the arguments that the policy inspects: {}", fmt::join(sought, ", ")));
  }

 private:
  static constexpr std::size_t max_texts = 2 * inspect::Report::max_findings;

  [[nodiscard]] std::string with_home(std::string_view path) const {
    return path == "~" || path.starts_with("~/") ? report_.world().home() + std::string(path.substr(1))
                                                 : std::string(path);
  }

  void change_folder(const json::Value& value, bool is_only) {
    if (!is_only || value.if_string() == nullptr) return from_.clear();
    const std::string folder = with_home(value.as_string());
    if (folder.starts_with('/')) {
      from_ = folder;
    } else if (!from_.empty()) {
      from_ += '/' + folder;
    }
  }

  void read(const std::string& name, Argument kind, const json::Value& value) {
    if (value.if_string() != nullptr) return read_text(kind, value.as_string());
    if (!is_list_of_strings(value)) return report_.add_opaque("the argument " + name, "it is not text");
    if (kind == Argument::shell) return programs::inspect_argv(value.as_strings(), from_, policy_.shell, report_);
    for (const json::Value& item : value.as_array()) read_text(kind, item.as_string());
  }

  void read_text(Argument kind, std::string_view text) {
    if (++texts_read_ > max_texts) return report_.add_unread("the call has too many values to inspect; split it");
    switch (kind) {
      case Argument::shell:
        return programs::inspect_shell(text, from_, policy_.shell, report_);
      case Argument::sql:
        return inspect::inspect_sql(text, report_);
      case Argument::patch:
        return inspect::inspect_patch(text, from_, report_);
      case Argument::fetch:
      case Argument::send:
        return inspect::inspect_url(text, kind == Argument::fetch ? Deed::fetch : Deed::send, report_);
      case Argument::read:
      case Argument::list:
      case Argument::search:
      case Argument::glob:
        return read_path(Deed::read,
                         {.text = text, .glob = kind == Argument::glob, .recursive = kind == Argument::search});
      case Argument::write:
        return read_path(Deed::write, {.text = text});
      case Argument::remove:
        return read_path(Deed::remove, {.text = text});
      case Argument::cwd:
      case Argument::content:
        break;
    }
  }

  // Some tools drop spaces around a path or an `@` before it, and some take a URL, so each reading counts.
  void read_path(Deed deed, inspect::Path path) {
    const std::string_view given = path.text;
    std::string_view bare = given.substr(std::min(given.find_first_not_of(" \t\r\n@"), given.size()));
    bare = bare.substr(0, bare.find_last_not_of(" \t\r\n") + 1);
    if (bare.starts_with("file:")) report_.add_opaque("a path", "it is given as a URL");
    for (const std::string_view reading : {given, bare}) {
      const std::string expanded = with_home(reading);
      path.text = expanded;
      path.from = expanded.starts_with('~') ? std::string_view() : from_;
      report_.add_path(deed, path);
      if (bare == given) break;
    }
  }

  const Policy& policy_;
  inspect::Report& report_;
  std::string from_;
  std::size_t texts_read_ = 0;
};

json::Object finding_fields(const inspect::Finding& finding) {
  return {{"by", finding.by},
          {"kind", inspect::kinds.of(finding.kind)},
          {"place", inspect::places.of(finding.place)},
          {"risk", risks.of(risk_of(finding))},
          {"target", finding.target}};
}

json::Object command_fields(const inspect::Command& command) {
  const std::string_view first = command.argv.empty() ? std::string_view() : command.argv.front();
  return {{"argv", command.argv},
          {"program", first.substr(first.rfind('/') + 1)},
          {"resolved", command.resolved},
          {"text", fmt::format("{}", fmt::join(command.argv, " "))},
          {"wrapper", command.wrapper}};
}

bool inspects_a_secret(const Tool& tool) {
  const auto outermost = [](std::string_view path) { return path.substr(0, path.find('.')); };
  return std::ranges::any_of(tool.secret, [&](const std::string& secret) {
    return std::ranges::any_of(tool.inspect, [&](const Inspected& argument) {
      return argument.kind != Argument::content && outermost(argument.name) == outermost(secret);
    });
  });
}

// Findings go into notifications, so they must repeat nothing of a secret argument.
std::vector<inspect::Finding> fit_to_show(std::vector<inspect::Finding> findings, const Policy& policy,
                                          const Tool& tool, const Action& action) {
  constexpr std::size_t max_text_bytes = 500;
  rank_findings(findings);
  const Secrets secrets = find_secrets(policy, action.tool(), action.args());
  if (!secrets.empty() && inspects_a_secret(tool)) return without_targets(std::move(findings));
  for (inspect::Finding& finding : findings) {
    for (std::string* text : {&finding.target, &finding.by, &finding.detail}) {
      if (!secrets.empty()) *text = scrubbed(*text, action.args(), secrets);
      if (text->size() > max_text_bytes) *text = shortened(*text, max_text_bytes);
    }
  }
  return findings;
}

}  // namespace

Risk risk_of(const inspect::Finding& finding) {
  const Place place = finding.place;
  const bool is_near = place == Place::workspace || place == Place::temp;
  switch (finding.kind) {
    case Deed::read:
      return place >= Place::credentials ? Risk::external : Risk::read;
    case Deed::fetch:
      return place == Place::none || place == Place::loopback ? Risk::read : Risk::external;
    case Deed::send:
    case Deed::publish:
      return Risk::external;
    case Deed::write:
    case Deed::run:
      return is_near || place == Place::none || place == Place::database ? Risk::mutate : Risk::destructive;
    case Deed::remove:
      return is_near ? Risk::mutate : Risk::destructive;
    case Deed::discard:
    case Deed::privilege:
    case Deed::opaque:
      break;
  }
  return Risk::destructive;
}

Inspection inspect_call(const Policy& policy, const Tool& tool, const Action& action) {
  const inspect::World world(action.context());
  inspect::Report report(world);
  ArgumentReader(policy, report).read_all(tool, action.args());

  Risk risk = tool.risk;
  json::Array findings;
  for (const inspect::Finding& finding : report.findings()) {
    risk = std::max(risk, risk_of(finding));
    findings.emplace_back(finding_fields(finding));
  }
  json::Array commands;
  for (const inspect::Command& command : report.commands()) commands.emplace_back(command_fields(command));
  return {.risk = risk,
          .findings = std::move(findings),
          .commands = std::move(commands),
          .shown = fit_to_show(report.findings(), policy, tool, action),
          .wanted = inspect::all_to_bind(report)};
}

void rank_findings(std::vector<inspect::Finding>& findings) {
  // Equals keep their order.
  std::multimap<std::pair<Place, Risk>, inspect::Finding, std::greater<>> ranked;
  for (inspect::Finding& finding : findings) {
    const std::pair concern(finding.place >= Place::credentials ? finding.place : Place::none, risk_of(finding));
    ranked.emplace(concern, std::move(finding));
  }
  findings.clear();
  for (auto& [concern, finding] : ranked) {
    if (findings.size() < max_shown_findings) findings.push_back(std::move(finding));
  }
}

std::vector<inspect::Finding> without_targets(std::vector<inspect::Finding> findings) {
  for (inspect::Finding& finding : findings) finding = {finding.kind, std::string(mask), finding.place, {}, {}};
  findings.erase(std::ranges::unique(findings).begin(), findings.end());
  return findings;
}

json::Array findings_json(std::span<const inspect::Finding> findings) {
  json::Array shown;
  for (const inspect::Finding& finding : findings) {
    json::Object fields = finding_fields(finding);
    fields.set("text", inspect::in_words(finding));
    shown.emplace_back(std::move(fields));
  }
  return shown;
}

std::optional<Replacement> replacement_in(const Policy& policy, const Action& action) {
  const Tool& tool = policy.tool(action.tool());
  const auto content = std::ranges::find(tool.inspect, Argument::content, &Inspected::kind);
  if (content == tool.inspect.end()) return std::nullopt;
  std::vector<const json::Value*> texts;
  values_at(action.args(), content->name, texts);
  const inspect::Wanted wanted = inspect_call(policy, tool, action).wanted;
  if (texts.size() != 1 || texts[0]->if_string() == nullptr || wanted.files.size() != 1) return std::nullopt;
  return Replacement{wanted.files.begin()->path, texts[0]->as_string()};
}

}  // namespace sayso::policy
