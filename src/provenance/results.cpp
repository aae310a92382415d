#include "provenance/results.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <span>

#include "json/parse.hpp"
#include "provenance/values.hpp"
#include "yaml/yaml.hpp"

namespace sayso::provenance {
namespace {

void gather_scalars(const json::Value& value, std::vector<std::string>& scalars) {
  if (const std::string* text = value.if_string()) scalars.push_back(*text);
  if (const json::Number* number = value.if_number()) scalars.push_back(number->text());
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) gather_scalars(item, scalars);
  }
  if (const json::Object* members = value.if_object()) {
    for (const json::Member& member : *members) gather_scalars(member.value, scalars);
  }
}

bool has_only(const json::Value& value, std::initializer_list<std::string_view> keys) {
  return value.if_object() != nullptr && std::ranges::all_of(value.as_object(), [&](const json::Member& member) {
           return std::ranges::count(keys, member.key) > 0;
         });
}

// An envelope is known by having no other keys, so that a record's own `content` is never read as a record.
std::vector<const json::Value*> unwrapped(const json::Value& result) {
  if (has_only(result, {"value", "exact"})) return {&result["value"]};
  if (!has_only(result, {"content", "structuredContent", "isError", "resultType", "_meta"}) ||
      result["content"].if_array() == nullptr) {
    return {&result};
  }
  if (result["isError"] == true) return {};
  if (!result["structuredContent"].is_null()) return {&result["structuredContent"]};
  std::vector<const json::Value*> texts;
  for (const json::Value& block : result["content"].as_array()) {
    if (block["type"] == "text") texts.push_back(&block["text"]);
  }
  return texts;
}

// Every scalar stays text, so that an id such as 0012 or 1e5 keeps its spelling.
json::Value as_texts(const yaml::Node& node) {
  if (node.kind == yaml::Node::Kind::null) return nullptr;
  if (node.kind == yaml::Node::Kind::scalar) return node.text;
  if (node.kind == yaml::Node::Kind::list) {
    json::Array items;
    for (const yaml::Node& item : node.children) items.push_back(as_texts(item));
    return items;
  }
  std::vector<json::Member> members;
  members.reserve(node.children.size());
  for (const yaml::Node& entry : node.children) members.push_back({entry.key, as_texts(entry)});
  return node.checked(json::Object::from_members(std::move(members)));
}

// Null where text is neither JSON nor YAML.
json::Value structure_of(const json::Value& content) {
  const std::string* text = content.if_string();
  if (text == nullptr) return content;
  if (auto document = json::parse(*text)) return *std::move(document);
  try {
    const yaml::Source source(*text);
    return as_texts(yaml::parse(source));
  } catch (const yaml::Fault&) {
    return nullptr;
  }
}

std::optional<std::string> spelling_of(const json::Value& scalar) {
  if (const bool* truth = scalar.if_bool()) return *truth ? "true" : "false";
  if (const json::Number* number = scalar.if_number()) return number->text();
  return scalar.if_string() != nullptr ? std::optional(scalar.as_string()) : std::nullopt;
}

bool admits(const Guard& guard, const json::Object& record) {
  const json::Value* neighbour = record.find(guard.key);
  if (neighbour == nullptr) return false;
  const auto spelling = spelling_of(*neighbour);
  if (guard.matches) return spelling && RE2::FullMatch(*spelling, *guard.matches);
  return spelling ? spelling == spelling_of(guard.equals) : *neighbour == guard.equals;
}

// A field is a scalar or a list of them. A record below it is not taken whole: its fields must be named.
void select(const json::Value& value, std::span<const std::string> path, const Voucher& voucher,
            std::vector<std::string>& found) {
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) select(item, path, voucher, found);
    return;
  }
  const json::Object* record = value.if_object();
  if (path.empty() && record == nullptr) gather_scalars(value, found);
  if (path.empty() || record == nullptr) return;
  const auto is_met = [&](const Guard& guard) { return admits(guard, *record); };
  if (path.size() == 1 && !std::ranges::all_of(voucher.where, is_met)) return;
  for (const json::Member& member : *record) {
    if (path.front() == "*" || path.front() == member.key) select(member.value, path.subspan(1), voucher, found);
  }
}

std::vector<std::string> matches_in(const std::string& text, const RE2& pattern) {
  std::vector<std::string> matches;
  std::array<re2::StringPiece, 2> groups;
  const int wanted = std::min(pattern.NumberOfCapturingGroups(), 1);
  for (std::size_t at = 0;
       at < text.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), wanted + 1);) {
    if (!groups.at(wanted).empty()) matches.emplace_back(groups.at(wanted));
    at = std::max(at + 1, static_cast<std::size_t>(groups[0].end() - text.data()));
  }
  return matches;
}

class Harvest {
 public:
  explicit Harvest(std::size_t at_most) : at_most_(at_most) {}

  void take_fields(const std::vector<Voucher>& vouchers, const json::Value& content) {
    std::optional<json::Value> structure;
    for (const Voucher& voucher : vouchers) {
      if (voucher.path && !structure) structure = parsed(content);
      std::vector<std::string> fields;
      select(voucher.path ? *structure : content, voucher.path.value_or(std::vector<std::string>()), voucher, fields);
      for (const std::string& field : fields) {
        if (!afford(field)) continue;
        for (const std::string& value : voucher.pattern ? matches_in(field, *voucher.pattern) : std::vector{field})
          take(voucher.kind, value);
      }
    }
  }

  // A tool may repeat what it was given, as in "nothing found for X", and that must not make X trusted.
  void take_everything(const json::Value& content, const json::Value& args) {
    std::string given;
    for (const std::string& scalar : scalars_in(args)) given += lower_ascii(scalar) + '\n';
    if (given.size() > max_echoed_bytes) return;
    std::size_t tried = 0;
    const auto take_new = [&](const Kind& kind, const std::string& value) {
      if (++tried <= max_tried && !given.contains(lower_ascii(normal_form(Form::url, value)))) add(kind, value);
    };
    std::vector<std::string> scalars = scalars_in(content);
    if (content.if_string() != nullptr) gather_scalars(parsed(content), scalars);
    std::erase_if(scalars, [&](const std::string& scalar) { return !afford(scalar); });
    // Whole fields come first, in case there is no room for all.
    for (const std::string& scalar : scalars) take_new(Kind::any(), scalar);
    for (const std::string& scalar : scalars) {
      if (tried > max_tried) return;
      for (const std::string& token : tokens_in(scalar)) take_new(Kind::any(), token);
      for (const std::string& link : links_in(scalar)) take_new(Kind::link(), link);
    }
  }

  [[nodiscard]] std::vector<Digest> keys() const { return {keys_.begin(), keys_.end()}; }

 private:
  static constexpr std::size_t max_echoed_bytes = std::size_t{16} << 10U;
  static constexpr std::size_t max_tried = 20'000;

  // All of this runs while the store's other writes wait.
  bool afford(const std::string& text) {
    if (text.size() > bytes_left_) return false;
    bytes_left_ -= text.size();
    return true;
  }

  // One allowance serves all of a result's blocks of text.
  json::Value parsed(const json::Value& content) {
    if (content.if_string() != nullptr) parsed_bytes_ += content.as_string().size();
    return parsed_bytes_ > max_parsed_bytes ? json::Value() : structure_of(content);
  }

  static bool is_prose(const Kind& kind) { return kind.form() == Form::text || kind.form() == Form::words; }

  void take(const Kind& kind, const std::string& value) {
    if (!is_prose(kind)) return add(kind, value);
    const bool wants_links = kind.form() == Form::text;
    for (const std::string& part : wants_links ? links_in(value) : words_in(value))
      add(wants_links ? Kind::link() : kind, part);
  }

  void add(const Kind& kind, const std::string& value) {
    if (!value.empty() && keys_.size() < at_most_) keys_.insert(key_of(kind, value));
  }

  std::size_t at_most_;
  std::size_t bytes_left_ = max_parsed_bytes;
  std::size_t parsed_bytes_ = 0;
  std::set<Digest> keys_;
};

}  // namespace

std::vector<std::string> scalars_in(const json::Value& value) {
  std::vector<std::string> scalars;
  gather_scalars(value, scalars);
  return scalars;
}

std::vector<Digest> vouched_by(const Declaration& tool, const json::Value& args, const json::Value& result,
                               std::size_t at_most) {
  if (!tool.vouches_for_something() || at_most == 0) return {};
  Harvest harvest(at_most);
  for (const json::Value* content : unwrapped(result)) {
    if (tool.vouches) {
      harvest.take_fields(*tool.vouches, *content);
    } else {
      harvest.take_everything(*content, args);
    }
  }
  return harvest.keys();
}

}  // namespace sayso::provenance
