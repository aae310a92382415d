#include "policy/secrets.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>

#include "json/canonical.hpp"
#include "json/pointer.hpp"
#include "policy/policy.hpp"

namespace sayso::policy {
namespace {

// Past this many in one array, the whole array is the secret.
constexpr std::size_t max_secrets_listed = 100;
// Shorter values would blot out ordinary words and digits.
constexpr std::size_t min_scrubbed_bytes = 3;
// Bytes searched for one set of secrets. Past this a text is masked whole, so that an agent cannot stall the gate.
constexpr std::size_t scrubbing_budget = std::size_t{32} << 20U;

std::string within(const std::string& pointer, std::string_view key) {
  return pointer + '/' + json::pointer_token(key);
}

void follow(const json::Value& value, std::string_view path, const std::string& pointer, Secrets& found) {
  if (const json::Array* items = value.if_array()) {
    const std::size_t before = found.size();
    for (std::size_t index = 0; index < items->size(); ++index) {
      follow((*items)[index], path, within(pointer, std::to_string(index)), found);
      if (found.size() - before <= max_secrets_listed) continue;
      found.resize(before);
      found.push_back(pointer);
      return;
    }
  } else if (const json::Object* members = value.if_object()) {
    // A key may itself hold a dot, so each reading of the path is tried.
    if (members->contains(path)) found.push_back(within(pointer, path));
    for (auto dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
      const std::string_view key = path.substr(0, dot);
      if (const json::Value* inner = members->find(key))
        follow(*inner, path.substr(dot + 1), within(pointer, key), found);
    }
  }
}

void collect(const Policy& policy, const std::string& tool, const json::Value& args, const std::string& pointer,
             Secrets& found) {
  for (const std::string& path : policy.tool(tool).secret) follow(args, path, pointer, found);
}

using Rewrite = std::function<json::Value(const json::Value&)>;

// A copy of the value, with `of_secret` applied to each secret in it and `of_other` to every other string.
json::Value rewritten(const json::Value& value, const std::optional<std::string>& pointer, const Secrets& secrets,
                      const Rewrite& of_secret, const Rewrite& of_other) {
  if (pointer && std::ranges::binary_search(secrets, *pointer)) return of_secret(value);
  // Pointers are made only on the way to a secret.
  const auto below = pointer ? std::ranges::lower_bound(secrets, *pointer + '/') : secrets.end();
  const bool holds_secret = below != secrets.end() && below->starts_with(*pointer + '/');
  const auto inner = [&](std::string_view key, const json::Value& member) {
    return rewritten(member, holds_secret ? std::optional(within(*pointer, key)) : std::nullopt, secrets, of_secret,
                     of_other);
  };
  if (const json::Array* items = value.if_array()) {
    json::Array copy;
    for (const json::Value& item : *items) copy.push_back(inner(std::to_string(copy.size()), item));
    return copy;
  }
  if (value.if_object() == nullptr) return value.if_string() != nullptr ? of_other(value) : value;
  json::Object copy;
  for (const auto& [key, member] : value.as_object()) copy.set(key, inner(key, member));
  return copy;
}

void gather_texts(const json::Value& value, std::vector<std::string>& texts) {
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) gather_texts(item, texts);
  } else if (const json::Object* members = value.if_object()) {
    for (const json::Member& member : *members) gather_texts(member.value, texts);
  } else if (value.if_string() != nullptr || value.if_number() != nullptr) {
    std::string text = value.if_string() != nullptr ? value.as_string() : json::canonical(value);
    if (text.size() >= min_scrubbed_bytes) texts.push_back(std::move(text));
  }
}

// Masks repeats of the secret values.
class Scrubber {
 public:
  Scrubber(const json::Value& args, const Secrets& secrets) {
    rewritten(
        args, "", secrets, [&](const json::Value& secret) { return gather_texts(secret, values_), json::Value(); },
        [](const json::Value&) { return json::Value(); });
  }

  std::string scrub(const std::string& text) {
    const std::size_t cost = values_.size() * (text.size() + 1);
    if (cost > budget_) return std::string(mask);
    budget_ -= cost;
    // Marked first and replaced after, so that secrets which overlap are both hidden whole.
    std::vector<bool> hidden(text.size());
    for (const std::string& value : values_) {
      for (std::size_t from = 0;
           const void* found = memmem(text.data() + from, text.size() - from, value.data(), value.size());) {
        const std::ptrdiff_t at = static_cast<const char*>(found) - text.data();
        std::fill_n(hidden.begin() + at, value.size(), true);
        from = static_cast<std::size_t>(at) + value.size();
      }
    }
    std::string shown;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (!hidden[at]) shown += text[at];
      if (hidden[at] && (at == 0 || !hidden[at - 1])) shown += mask;
    }
    return shown;
  }

 private:
  std::vector<std::string> values_;
  std::size_t budget_ = scrubbing_budget;
};

}  // namespace

Secrets find_secrets(const Policy& policy, const std::string& tool, const json::Value& args) {
  if (!policy.has_secrets || tool == Action::question_tool) return {};
  Secrets found;
  if (tool != Action::plan_tool) {
    collect(policy, tool, args, "", found);
  } else {
    std::size_t index = 0;
    for (const json::Value& step : args["steps"].as_array()) {
      collect(policy, step["tool"].as_string(), step["args"], "/steps/" + std::to_string(index++) + "/args", found);
    }
  }
  return merged(std::move(found), {});
}

Secrets merged(Secrets some, const Secrets& others) {
  some.insert(some.end(), others.begin(), others.end());
  std::ranges::sort(some);
  some.erase(std::ranges::unique(some).begin(), some.end());
  return some;
}

json::Value masked(const json::Value& args, const Secrets& secrets) {
  if (secrets.empty()) return args;
  Scrubber scrubber(args, secrets);
  return rewritten(
      args, "", secrets, [](const json::Value&) { return json::Value(mask); },
      [&](const json::Value& text) { return json::Value(scrubber.scrub(text.as_string())); });
}

std::string scrubbed(std::string text, const json::Value& args, const Secrets& secrets) {
  return secrets.empty() ? std::move(text) : Scrubber(args, secrets).scrub(text);
}

}  // namespace sayso::policy
