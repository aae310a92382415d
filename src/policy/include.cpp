#include "policy/include.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "policy/combine.hpp"
#include "policy/presets.hpp"
#include "policy/read.hpp"

namespace sayso::policy {
namespace {

constexpr std::size_t max_expansions = 256;

using Copies = std::map<std::string, std::string>;

// Returns the policy's own text, and puts the copies that follow it into `copies`.
std::string split_off_copies(std::string_view bytes, Copies& copies) {
  const yaml::Source whole(bytes);
  const std::string& text = whole.text();
  const std::size_t first = text.find(copy_heading);
  for (std::size_t at = first; at != std::string::npos;) {
    const std::size_t name = at + copy_heading.size();
    const std::size_t name_end = std::min(text.find('\n', name), text.size());
    at = text.find(copy_heading, name_end);
    const std::size_t start = std::min(name_end + 1, text.size());
    const std::size_t end = at == std::string::npos ? text.size() : at + 1;
    if (!copies.emplace(text.substr(name, name_end - name), text.substr(start, end - start)).second) {
      whole.refuse(name, "this is a second copy of one included file", "keep one");
    }
  }
  return first == std::string::npos ? text : text.substr(0, first + 1);
}

Copies copies_in(std::string_view pinned_text) {
  Copies copies;
  split_off_copies(pinned_text, copies);
  return copies;
}

void check_is_policy(const Node& root) {
  // A file cut to nothing would otherwise turn every denial into a question.
  if (root.kind == Node::Kind::null) root.refuse("the policy is empty", "begin it with version: 1");
  std::ignore = root.entries();
  if (const Node* version = root.find("version"); version != nullptr && version->string() != "1") {
    version->refuse(fmt::format("version {} is not known", in_quotes(version->text)),
                    "write version: 1, or upgrade Sayso");
  }
}

// A preset's name, or a path from the outermost file's folder.
std::string included_name(const Node& reference) {
  const std::string& written = reference.string();
  if (visible(written) != written) reference.refuse("this name has an invisible character", "type it again");
  if (written.starts_with(preset_scheme)) return written;
  return (std::filesystem::path(reference.source->name()).parent_path() / written).lexically_normal().string();
}

}  // namespace

Assembly::Assembly(std::string_view text, ReadIncluded read_included)
    : read_included_(std::move(read_included)), own_(split_off_copies(text, copies_)) {
  root_ = expand(own_);
  for (const auto& [name, copy] : copies_) {
    // Dropping it would lose whatever was added at the end of the file.
    if (!included_.contains(name)) {
      own_.refuse(own_.text().size(),
                  fmt::format("the text has a copy of {}, but does not include it", in_quotes(name)),
                  "delete the copy, or add its name to \"include\"");
    }
  }
}

std::string Assembly::pinned_text() const {
  std::string text = own_.text();
  for (const auto& [name, source] : included_) {
    if (text.ends_with('\n')) text.pop_back();
    text += fmt::format("{}{}\n{}", copy_heading, name, source.text());
  }
  return text;
}

Node Assembly::expand(const yaml::Source& source) {
  Node root = yaml::parse(source);
  check_is_policy(root);
  const Node* include = root.find("include");
  if (include == nullptr || include->kind == Node::Kind::null) return root;

  being_expanded_.push_back(&source);
  std::vector<Node> parts;
  for (const Node& entry : include->kind == Node::Kind::map ? std::span(include, 1) : include->one_or_many()) {
    parts.push_back(expand_entry(entry));
  }
  being_expanded_.pop_back();
  return combined(std::move(root), parts);
}

Node Assembly::expand_entry(const Node& entry) {
  const bool has_options = entry.kind == Node::Kind::map;
  if (has_options) entry.expect_keys({"from", "prefix", "without"});
  const Node& reference = has_options ? entry.require("from") : entry;
  if (++expansions_ > max_expansions) {
    reference.refuse(fmt::format("the policy includes more than {} files", max_expansions), "merge some of them");
  }
  const yaml::Source& source = source_for(reference);
  if (std::ranges::count(being_expanded_, &source) > 0) {
    reference.refuse(fmt::format("{} includes itself", in_quotes(source.name())), "break the circle");
  }
  Node part = expand(source);
  confine_allow_rules(part);
  if (const Node* without = entry.find("without")) leave_out(part, *without);
  if (const Node* prefix = entry.find("prefix")) add_prefix(part, *prefix);
  return part;
}

const yaml::Source& Assembly::source_for(const Node& reference) {
  const std::string name = included_name(reference);
  if (const auto known = included_.find(name); known != included_.end()) return known->second;
  const yaml::Source& source = included_.try_emplace(name, text_for(name, reference), name).first->second;
  if (const std::size_t at = ("\n" + source.text()).find(copy_heading); at != std::string::npos) {
    source.refuse(at, "an included file cannot carry copies of its own", "delete everything from this line on");
  }
  return source;
}

std::string Assembly::text_for(const std::string& name, const Node& reference) const {
  if (const auto copy = copies_.find(name); copy != copies_.end()) return copy->second;
  if (name.starts_with(preset_scheme)) return std::string(reference.checked(preset_text(name)));
  if (!read_included_) {
    reference.refuse(fmt::format("the file {} cannot be read from here", in_quotes(name)),
                     "publish with `sayso policy apply`, which sends it along, or write preset:NAME for a preset");
  }
  return reference.checked(read_included_(name));
}

std::vector<std::string> included_only_in(std::string_view pinned_text, std::string_view other) {
  const Copies kept = copies_in(other);
  std::vector<std::string> only;
  for (const auto& [name, copy] : copies_in(pinned_text)) {
    if (!kept.contains(name)) only.push_back(name);
  }
  return only;
}

std::vector<LoadError> outdated_copies(std::string_view pinned_text) {
  std::vector<LoadError> remarks;
  for (const auto& [name, copy] : copies_in(pinned_text)) {
    if (!name.starts_with(preset_scheme) || preset_text(name).value_or("") == copy) continue;
    const std::size_t heading = pinned_text.find(fmt::format("{}{}\n", copy_heading, name)) + 1;
    remarks.push_back({yaml::Source(pinned_text).position_of(heading),
                       fmt::format("this copy of {} differs from the one built in", in_quotes(name)),
                       "delete the copy to take the built-in one"});
  }
  return remarks;
}

}  // namespace sayso::policy
