#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "json/pointer.hpp"
#include "schema/program.hpp"
#include "schema/schema.hpp"

namespace sayso::schema {
namespace {

using json::Kind;

// Of schemas applied within one another. It keeps the stack small.
constexpr int max_check_depth = 1000;

// Which of the instance's items or members have been evaluated. Passed as null unless an unevaluated* keyword asks.
using Marks = std::vector<bool>;

void mark(Marks* marks, std::size_t index) {
  if (marks != nullptr) (*marks)[index] = true;
}

bool has_type(const json::Value& instance, Types types) {
  if ((types & type_of(instance.kind())) != 0) return true;
  return (types & integer_type) != 0 && instance.kind() == Kind::number && instance.if_number()->is_integer();
}

std::string wrong_type(const json::Value& instance, Types types) {
  if (types == 0) return "is not allowed";
  const bool only_integers = (types & (integer_type | type_of(Kind::number))) == integer_type;
  std::vector<std::string_view> wanted;
  if (only_integers) wanted.emplace_back("an integer");
  for (const Kind kind : {Kind::number, Kind::string, Kind::boolean, Kind::array, Kind::object, Kind::null}) {
    if ((types & type_of(kind)) != 0) wanted.push_back(json::describe(kind));
  }
  return fmt::format("must be {}, not {}", fmt::join(wanted, " or "),
                     instance.kind() == Kind::number && only_integers ? "a fraction" : json::describe(instance.kind()));
}

// Outside text is made visible and short, so the pointer to a strange key is only fit for reading.
std::string pointer_token(std::string_view key) { return json::pointer_token(visible(shortened(key, 80))); }

std::string pointer_token(std::size_t index) { return std::to_string(index); }

// Each check returns whether the instance passed. Nothing is said, or allocated, about a failure inside a trial.
class Checker {
 public:
  explicit Checker(const json::Value& instance) : work_(instance) {}

  Violation violation;

  bool check(const Node& node, const json::Value& instance, Marks* marks) {
    work_.spend(1);
    if (++depth_ > max_check_depth) throw OutOfWork();
    const bool passed = check_all_keywords(node, instance, marks);
    --depth_;
    return passed;
  }

 private:
  template <class Describe>
  bool reject(Describe describe) {
    if (!in_trial_) violation.cause = describe();
    return false;
  }

  template <class Key>
  bool failed_under(Key key) {
    if (!in_trial_) violation.pointer.insert(0, "/" + pointer_token(key));
    return false;
  }

  // The key is a member's name or an item's index.
  template <class Key>
  bool check_child(const Node& node, const json::Value& child, Key key) {
    return check(node, child, nullptr) || failed_under(key);
  }

  // A check whose failure need not be the instance's. It leaves marks only if it passes.
  bool trial(const Node& node, const json::Value& instance, Marks* marks = nullptr) {
    const bool was_in_trial = std::exchange(in_trial_, true);
    bool passed = false;
    if (marks == nullptr) {
      passed = check(node, instance, nullptr);
    } else {
      work_.spend(2 + marks->size() / 64);
      Marks draft = *marks;
      passed = check(node, instance, &draft);
      if (passed) marks->swap(draft);
    }
    in_trial_ = was_in_trial;
    return passed;
  }

  bool check_all_keywords(const Node& node, const json::Value& instance, Marks* marks) {
    if (!has_type(instance, node.types)) return reject([&] { return wrong_type(instance, node.types); });
    for (const Choices& choices : node.choices) {
      if (!is_among(instance, choices)) return reject([&] { return choices.cause; });
    }
    if (node.unevaluated_items != nullptr && instance.kind() == Kind::array) {
      return check_with_leftovers(node, *node.unevaluated_items, instance, instance.as_array().size(), marks);
    }
    if (node.unevaluated_properties != nullptr && instance.kind() == Kind::object) {
      return check_with_leftovers(node, *node.unevaluated_properties, instance, instance.as_object().size(), marks);
    }
    return check_by_kind(node, instance, marks) && check_in_place(node, instance, marks);
  }

  bool check_with_leftovers(const Node& node, const Node& leftover, const json::Value& instance, std::size_t size,
                            Marks* marks) {
    work_.spend(2 + size);
    Marks own(size);  // What the schemas around this one evaluated does not count.
    if (!check_by_kind(node, instance, &own) || !check_in_place(node, instance, &own)) return false;
    for (std::size_t i = 0; i < size; ++i) {
      mark(marks, i);
      if (own[i]) continue;
      if (const auto* members = instance.if_object()) {
        const json::Member& member = members->begin()[i];
        if (!check_child(leftover, member.value, std::string_view(member.key))) return false;
      } else if (!check_child(leftover, instance.as_array()[i], i)) {
        return false;
      }
    }
    return true;
  }

  bool is_among(const json::Value& instance, const Choices& choices) {
    work_.spend(choices.steps);
    if (const auto* text = instance.if_string())
      return std::ranges::binary_search(choices.strings, std::string_view(*text));
    return std::ranges::any_of(choices.others, [&](const json::Value* choice) { return same(*choice, instance); });
  }

  bool check_by_kind(const Node& node, const json::Value& instance, Marks* marks) {
    if (const auto* text = instance.if_string()) return check_string(node, *text);
    if (const auto* number = instance.if_number()) return check_number(node, *number);
    if (const auto* members = instance.if_object())
      return check_presence(node, *members) && check_members(node, *members, marks);
    if (const auto* items = instance.if_array())
      return check_items(node, *items, marks) && check_contains(node, *items, marks);
    return true;
  }

  bool check_count(std::size_t count, Counts allowed, std::string_view one, std::string_view many) {
    if (count >= allowed.least && count <= allowed.most) return true;
    return reject([&] {
      const bool too_few = count < allowed.least;
      const std::size_t limit = too_few ? allowed.least : allowed.most;
      return fmt::format("must have at {} {} {}", too_few ? "least" : "most", limit, limit == 1 ? one : many);
    });
  }

  bool check_number(const Node& node, const json::Number& number) {
    for (const Bound& bound : node.bounds) {
      const auto order = bound.is_upper ? compare(number, bound.limit) : compare(bound.limit, number);
      if (bound.is_exclusive ? std::is_lt(order) : std::is_lteq(order)) continue;
      return reject([&] {
        const char* inclusive = bound.is_upper ? "at most" : "at least";
        const char* exclusive = bound.is_upper ? "less than" : "more than";
        return fmt::format("must be {} {}", bound.is_exclusive ? exclusive : inclusive, bound.limit.text());
      });
    }
    return !node.multiple_of || node.multiple_of->divides(number, work_) ||
           reject([&] { return "must be a multiple of " + node.multiple_of->text(); });
  }

  bool check_string(const Node& node, std::string_view text) {
    // A character takes one to four bytes, so most strings need no counting.
    if (text.size() > node.length.most || (text.size() + 3) / 4 < node.length.least) {
      work_.spend(text.size() / 16);
      if (!check_count(count_code_points(text), node.length, "character", "characters")) return false;
    }
    return !node.pattern || node.pattern->is_found_in(text, work_) ||
           reject([&] { return "must match the pattern " + in_quotes(node.pattern->source()); });
  }

  bool check_items(const Node& node, const json::Array& items, Marks* marks) {
    if (!check_count(items.size(), node.item_count, "item", "items")) return false;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Node* schema = i < node.prefix_items.size() ? node.prefix_items[i] : node.items;
      if (schema == nullptr) break;
      if (!check_child(*schema, items[i], i)) return false;
      mark(marks, i);
    }
    const auto twins = node.unique_items ? find_twins(items, work_) : std::nullopt;
    return !twins || reject([&] {
      return fmt::format("must not repeat an item, but items {} and {} are equal", twins->first, twins->second);
    });
  }

  bool check_contains(const Node& node, const json::Array& items, Marks* marks) {
    if (node.contains == nullptr) return true;
    std::size_t count = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (!trial(*node.contains, items[i])) continue;
      ++count;
      mark(marks, i);
    }
    return check_count(count, node.contains_count, "item that matches \"contains\"", "items that match \"contains\"");
  }

  bool has(const json::Object& members, std::string_view name) {
    work_.spend(1);
    return members.contains(name);
  }

  bool check_presence(const Node& node, const json::Object& members) {
    if (!check_count(members.size(), node.property_count, "property", "properties")) return false;
    for (const std::string_view name : node.required) {
      if (!has(members, name)) return reject([&] { return "must have the property " + in_quotes(name); });
    }
    for (const auto& [trigger, names] : node.dependent_required) {
      if (!has(members, trigger)) continue;
      for (const std::string_view name : names) {
        if (has(members, name)) continue;
        return reject([&] {
          return fmt::format("must have the property {}, as it has {}", in_quotes(name), in_quotes(trigger));
        });
      }
    }
    return true;
  }

  bool check_members(const Node& node, const json::Object& members, Marks* marks) {
    for (const json::Member& member : members) {
      work_.spend(2);
      const std::string_view key = member.key;
      if (node.property_names != nullptr && !check_name(*node.property_names, key)) return false;
      const auto named = std::ranges::lower_bound(node.properties, key, {}, &ByName<const Node*>::value_type::first);
      bool covered = named != node.properties.end() && named->first == key;
      if (covered && !check_child(*named->second, member.value, key)) return false;
      for (const auto& [pattern, schema] : node.pattern_properties) {
        if (!pattern.is_found_in(key, work_)) continue;
        if (!check_child(*schema, member.value, key)) return false;
        covered = true;
      }
      if (!covered && node.additional_properties == nullptr) continue;
      if (!covered && !check_child(*node.additional_properties, member.value, key)) return false;
      mark(marks, static_cast<std::size_t>(&member - members.begin()));
    }
    return true;
  }

  bool check_name(const Node& node, std::string_view key) {
    work_.spend(2 + key.size() / 16);
    if (check_child(node, json::Value(key), key)) return true;
    return reject([&] { return "has a name that " + violation.cause; });
  }

  bool check_in_place(const Node& node, const json::Value& instance, Marks* marks) {
    for (const Node* part : node.all_of) {
      if (!check(*part, instance, marks)) return false;
    }
    if (!node.any_of.empty() &&
        count_matches(node.any_of, instance, marks, marks != nullptr ? node.any_of.size() : 1) == 0) {
      return reject_by_all(node.any_of, instance);
    }
    if (!node.one_of.empty()) {
      const std::size_t matches = count_matches(node.one_of, instance, marks, 2);
      if (matches == 0) return reject_by_all(node.one_of, instance);
      if (matches > 1)
        return reject([] { return "must match only one of the forms under \"oneOf\", but matches several"; });
    }
    if (node.negated != nullptr && trial(*node.negated, instance)) {
      return reject([] { return "must not match the schema under \"not\""; });
    }
    if (node.condition != nullptr) {
      const Node* branch = trial(*node.condition, instance, marks) ? node.then : node.otherwise;
      if (branch != nullptr && !check(*branch, instance, marks)) return false;
    }
    const json::Object* members = instance.if_object();
    return members == nullptr || std::ranges::all_of(node.dependent_schemas, [&](const auto& dependent) {
             return !has(*members, dependent.first) || check(*dependent.second, instance, marks);
           });
  }

  std::size_t count_matches(const Nodes& branches, const json::Value& instance, Marks* marks, std::size_t enough) {
    std::size_t matches = 0;
    for (const Node* branch : branches) {
      if (trial(*branch, instance, marks) && ++matches == enough) break;
    }
    return matches;
  }

  // Where the instance's type singles out a branch, as with an optional value, that branch says what is wrong.
  bool reject_by_all(const Nodes& branches, const json::Value& instance) {
    if (in_trial_) return false;
    Types types = 0;
    Nodes plausible;
    for (const Node* branch : branches) {
      types |= branch->likely_types;
      if (has_type(instance, branch->likely_types)) plausible.push_back(branch);
    }
    if (plausible.empty()) return reject([&] { return wrong_type(instance, types); });
    if (plausible.size() == 1 && !check(*plausible.front(), instance, nullptr)) return false;
    return reject([&] { return fmt::format("must match one of the {} allowed forms", branches.size()); });
  }

  Work work_;
  int depth_ = 0;
  bool in_trial_ = false;
};

}  // namespace

std::optional<Violation> Schema::check(const json::Value& instance) const {
  try {
    Checker checker(instance);
    if (checker.check(program_->nodes.front(), instance, nullptr)) return std::nullopt;
    return std::move(checker.violation);
  } catch (const OutOfWork&) {
    return Violation{"", "takes too much work to check against the schema"};
  }
}

}  // namespace sayso::schema
