#include "policy/read.hpp"

#include <fmt/format.h>

namespace sayso::policy {

std::span<const Node> section(const Node& root, std::string_view key, Node::Kind kind) {
  const Node* node = root.find(key);
  if (node == nullptr || node->kind == Node::Kind::null) return {};
  return kind == Node::Kind::map ? node->entries() : node->items();
}

std::optional<std::string> optional_string(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  return node != nullptr ? std::optional(node->string()) : std::nullopt;
}

void read_duration(const Node& map, std::string_view key, Duration& into) {
  const Node* node = map.find(key);
  if (node == nullptr) return;
  into = node->duration();
  if (into == Duration::zero()) node->refuse(fmt::format("\"{}\" is zero", key), "give it at least 1s");
}

std::string checked_glob(const Node& node, const std::string& pattern) {
  if (pattern.empty() || pattern.contains('{')) {
    node.refuse(fmt::format("{} is not a name or a glob", in_quotes(pattern)),
                "globs have *, ? and [abc]; list alternatives one by one");
  }
  return pattern;
}

std::vector<std::string> read_tool_globs(const Node& entry) {
  const Node* node = entry.find("tools");
  if (node == nullptr) return {"*"};
  std::vector<std::string> globs = node->strings();
  if (globs.empty())
    node->refuse("\"tools\" is empty, so nothing matches", "name a tool, or remove the key to match all");
  for (const std::string& glob : globs) checked_glob(*node, glob);
  return globs;
}

std::optional<cel::Program> read_expression(const Node& entry, std::string_view key) {
  const Node* node = entry.find(key);
  if (node == nullptr) return std::nullopt;
  auto program = cel::Program::compile(node->string(), variables);
  if (program) return *std::move(program);
  auto& [offset, cause, remedy, is_stray_name] = program.error();
  // The commonest slip: `amount` for `args.amount`.
  if (is_stray_name) {
    remedy = fmt::format("did you mean {}?", in_quotes(std::string(node->text).insert(offset, "args.")));
  }
  node->refuse_within(offset, cause, remedy);
}

void refuse_use_of(std::string_view variable, const Node& root, std::string_view group, std::string_view key,
                   std::string_view why, const std::string& remedy) {
  std::vector<std::string_view> others(variables.begin(), variables.end());
  std::erase(others, variable);
  for (const Node& entry : section(root, group, Node::Kind::list)) {
    const Node* source = entry.find(key);
    if (source != nullptr && source->text.contains(variable) && !cel::Program::compile(source->text, others))
      source->refuse(fmt::format("this reads \"{}\", {}", variable, why), remedy);
  }
}

std::vector<Mode> read_modes(const Node& node) {
  std::vector<Mode> chosen;
  for (const Node& item : node.one_or_many()) chosen.push_back(item.choice(modes, "a mode"));
  if (chosen.empty()) node.refuse("the list of modes is empty", "name a mode, or remove the key");
  return chosen;
}

}  // namespace sayso::policy
