#include "install/hooks.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "install/shell.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "world/hosts.hpp"

namespace sayso::embedded {
std::string_view pi_extension();
}  // namespace sayso::embedded

namespace sayso::install {
namespace {

// The one line of the Pi extension that is filled in.
const RE2& pi_command_line() {
  static const RE2 line(R"((?m)^const COMMAND = (\[.*sayso-hook.*\]);)");
  return line;
}

std::string pi_extension_for(const std::vector<std::string>& words) {
  std::string text(embedded::pi_extension());
  re2::StringPiece placeholder;
  RE2::PartialMatch(text, pi_command_line(), &placeholder);
  return text.replace(static_cast<std::size_t>(placeholder.data() - text.data()), placeholder.size(),
                      json::canonical(json::Value(words)));
}

bool is_own_handler(const json::Value& handler) { return world::runs_own_hook(text_of(handler["command"])); }

// Where Sayso's handlers are, last first, so that each can be removed in turn. A group that holds nothing else
// counts as one.
std::vector<JsonPath> own_handlers(const SettingsText& settings) {
  std::vector<JsonPath> found;
  const json::Object* events = settings.value()["hooks"].if_object();
  if (events == nullptr) return found;
  for (const auto& [event, list] : *events) {
    for (std::size_t index = 0; list.if_array() && index < list.as_array().size(); ++index) {
      const json::Value& item = list.as_array()[index];
      const json::Array group = item["hooks"].if_array() ? item["hooks"].as_array() : json::Array();
      if (is_own_handler(item) || (!group.empty() && std::ranges::all_of(group, is_own_handler))) {
        found.push_back({"hooks", event, index});
        continue;
      }
      for (std::size_t inner = 0; inner < group.size(); ++inner) {
        if (is_own_handler(group[inner])) found.push_back({"hooks", event, index, "hooks", inner});
      }
    }
  }
  std::ranges::reverse(found);
  return found;
}

// Removes Sayso's handlers but for those in `wanted`, which are struck off that list instead.
Result<> remove_own_handlers(SettingsText& settings, std::vector<HookEntry>& wanted) {
  for (const JsonPath& path : own_handlers(settings)) {
    const auto is_this = [&](const HookEntry& entry) {
      return entry.event == std::get<std::string>(path[1]) && entry.item == settings.at(path);
    };
    if (std::erase_if(wanted, is_this) > 0) continue;
    SAYSO_TRY(settings.remove(path));
    if (settings.at({"hooks", path[1]}) == json::Array()) SAYSO_TRY(settings.remove({"hooks", path[1]}));
    if (settings.at({"hooks"}) == json::Object()) SAYSO_TRY(settings.remove({"hooks"}));
  }
  return {};
}

Result<> merge_hook(Host host, SettingsText& settings, const std::string& command) {
  if (host == Host::cursor && settings.at({"version"}).is_null()) SAYSO_TRY(settings.set({"version"}, 1));
  std::vector<HookEntry> missing = hook_entries(host, command);
  SAYSO_TRY(remove_own_handlers(settings, missing));
  for (const HookEntry& entry : missing) SAYSO_TRY(settings.append({"hooks", entry.event}, entry.item));
  return {};
}

// `mcp install` may have changed the same file, and its backup would take that back too.
json::Object apart_from_hooks(const SettingsText& settings) {
  json::Object rest = settings.value().as_object();
  rest.erase("hooks");
  rest.erase("version");
  return rest;
}

Result<std::optional<std::string>> installed_pi_command(const Original& file) {
  std::string array;
  if (!RE2::PartialMatch(file.contents().value_or(""), pi_command_line(), &array)) return std::nullopt;
  const json::Value words = json::parse(array).value_or(nullptr);
  if (!words.if_array() || !std::ranges::all_of(words.as_array(), &json::Value::if_string)) {
    return std::unexpected(file.blame(invalid("its COMMAND cannot be read", "run `sayso hook install pi`").error()));
  }
  return shell_line(words.as_strings());
}

}  // namespace

Result<Plan> plan_hook(Host host, const Original& file, const std::filesystem::path& agent_file, const Home& home) {
  const std::filesystem::path program = home.program.parent_path() / "sayso-hook";
  if (access(program.c_str(), X_OK) != 0) {
    return invalid(fmt::format("there is no program {}", visible(program.string())), "keep sayso-hook beside sayso");
  }
  const std::vector<std::string> words = hook_words(host, program, agent_file);
  if (host == Host::pi) {
    Plan plan = SAYSO_TRY(file.changed_to(pi_extension_for(words), home));
    // The whole of a new extension would bury the rest of the plan.
    if (!file.contents()) plan.steps.front().diff.clear();
    return plan;
  }
  SettingsText settings = SAYSO_TRY(file.settings(syntax_of(host)));
  if (const auto merged = merge_hook(host, settings, shell_line(words)); !merged) {
    return std::unexpected(file.blame(merged.error()));
  }
  if (const auto off = switch_against_hooks(host, settings.value())) {
    return std::unexpected(file.blame(invalid(*off + " turns the hook off", "remove that setting").error()));
  }
  return file.changed_to(settings.text(), home, syntax_of(host));
}

Result<Plan> plan_hook_removal(Host host, const Original& file, const Home& home) {
  const std::optional<Contents> before = file.before_install(home);
  if (host == Host::pi) {
    const auto is_own = [](const Contents& text) { return RE2::PartialMatch(text.value_or(""), pi_command_line()); };
    if (!is_own(file.contents())) return Plan();
    return file.changed_to(before && !is_own(*before) ? *before : Contents(), home);
  }
  SettingsText settings = SAYSO_TRY(file.settings(syntax_of(host)));
  if (own_handlers(settings).empty()) return Plan();
  if (before) {
    const auto earlier = SettingsText::parse(before->value_or(""), syntax_of(host));
    if (earlier && own_handlers(*earlier).empty() && apart_from_hooks(*earlier) == apart_from_hooks(settings)) {
      return file.changed_to(*before, home, syntax_of(host));
    }
  }
  std::vector<HookEntry> none;
  SAYSO_TRY(remove_own_handlers(settings, none));
  // Cursor wants the key even when it is empty.
  if (host == Host::cursor && settings.at({"hooks"}).is_null()) SAYSO_TRY(settings.set({"hooks"}, json::Object()));
  return file.changed_to(settings.text(), home, syntax_of(host));
}

Result<std::optional<std::string>> installed_hook(Host host, const Original& file) {
  if (!file.contents().value_or("").contains("sayso")) return std::nullopt;
  if (host == Host::pi) return installed_pi_command(file);
  const SettingsText settings = SAYSO_TRY(file.settings(syntax_of(host)));
  const std::vector<JsonPath> handlers = own_handlers(settings);
  if (handlers.empty()) return std::nullopt;
  for (const JsonPath& path : handlers) {
    const json::Value& item = settings.at(path);
    const json::Value& handler = item["hooks"].if_array() ? item["hooks"].as_array().front() : item;
    const HookEntry sound = hook_entries(host, handler["command"].as_string()).front();
    if (sound.event == std::get<std::string>(path[1]) && sound.item == item) return handler["command"].as_string();
  }
  return std::unexpected(
      file.blame(invalid("the hook's event, matcher, time-out or failure setting is not as it was installed",
                         fmt::format("run `sayso hook install {}`", hosts.of(host)))
                     .error()));
}

}  // namespace sayso::install
