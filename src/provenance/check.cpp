#include "provenance/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "json/canonical.hpp"
#include "provenance/results.hpp"
#include "provenance/values.hpp"

namespace sayso::provenance {
namespace {

enum class Part { whole, link, word };

struct Target {
  std::string argument;  // As the policy names it.
  Kind kind;
  std::string value;
  Part part = Part::whole;
};

void gather_leaves(const json::Value& value, std::vector<std::string>& leaves) {
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) gather_leaves(item, leaves);
  } else if (const json::Object* members = value.if_object()) {
    // A key may be the target, as in a map from addresses to rights.
    for (const json::Member& member : *members) {
      leaves.push_back(member.key);
      gather_leaves(member.value, leaves);
    }
  } else if (!value.is_null()) {
    leaves.push_back(value.if_string() != nullptr ? value.as_string() : json::canonical(value));
  }
}

// A key may itself hold a dot. Where a call has a plain value in place of a record, that value is the target.
void gather_at(const json::Value& value, std::string_view path, std::vector<std::string>& leaves) {
  if (const json::Array* items = value.if_array()) {
    for (const json::Value& item : *items) gather_at(item, path, leaves);
    return;
  }
  if (value.if_object() == nullptr) return gather_leaves(value, leaves);
  gather_leaves(value[path], leaves);
  for (auto dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1))
    gather_at(value[path.substr(0, dot)], path.substr(dot + 1), leaves);
}

// Without repeats. Absent where there is too much to check.
std::optional<std::vector<Target>> targets_of(const std::vector<TargetArgument>& declared, const json::Value& args) {
  std::vector<Target> targets;
  std::set<Digest> seen;
  std::size_t bytes = 0;
  for (const TargetArgument& argument : declared) {
    const auto add = [&](const Kind& kind, const std::string& value, Part part) {
      if (targets.size() <= max_targets && seen.insert(key_of(kind, value)).second)
        targets.push_back({argument.path, kind, value, part});
    };
    const Form form = argument.kind.form();
    std::vector<std::string> leaves;
    gather_at(args, argument.path, leaves);
    for (const std::string& leaf : leaves) {
      bytes += leaf.size();
      if (bytes > max_parsed_bytes) return std::nullopt;
      if (form != Form::text && form != Form::words) {
        add(argument.kind, leaf, Part::whole);
        continue;
      }
      for (const std::string& link : links_in(leaf)) add(Kind::link(), link, Part::link);
      if (form == Form::text) continue;
      for (const std::string& word : words_in(leaf)) add(argument.kind, word, Part::word);
    }
  }
  if (targets.size() > max_targets) return std::nullopt;
  return targets;
}

// The user's own words, taken apart once for each form that is asked about.
class UserWords {
 public:
  explicit UserWords(const std::vector<std::string>& inputs) : prose_(fmt::format("{}", fmt::join(inputs, "\n"))) {}

  bool name(const Target& target) {
    const Form form = target.kind.form();
    if (form == Form::exact) return has_whole(prose_, target.value);
    if (form == Form::email) return has_whole(lower_ascii(prose_), lower_ascii(target.value));
    const auto [entry, is_new] = parts_.try_emplace(form);
    if (is_new) {
      const auto take_apart = form == Form::url ? links_in : (form == Form::amount ? amounts_in : words_in);
      for (const std::string& part : take_apart(prose_)) entry->second.insert(normal_form(form, part));
    }
    return entry->second.contains(normal_form(form, target.value));
  }

 private:
  std::string prose_;
  std::map<Form, std::set<std::string>> parts_;
};

bool is_known(const Target& target, const Settings& settings) {
  const auto entries = settings.known.find(target.kind.name);
  return entries != settings.known.end() && std::ranges::any_of(entries->second, [&](const std::string& entry) {
           return known_entry_covers(target.kind.form(), entry, target.value);
         });
}

// Only for the reason, so a loose match will do.
const Reading* first_with(const Target& target, const std::vector<Reading>& readings) {
  const std::string wanted = lower_ascii(normal_form(target.kind.form(), target.value));
  if (wanted.empty()) return nullptr;
  for (const Reading& reading : readings) {
    for (const std::string& scalar : scalars_in(reading.result)) {
      const std::string text = lower_ascii(scalar);
      if (target.kind.form() == Form::url ? text.contains(wanted) : has_whole(text, wanted)) return &reading;
    }
  }
  return nullptr;
}

// Reasons go into notifications, so of the values only a link's host and a single word are repeated.
std::string subject_for(const Target& target, const Call& call) {
  const std::string argument = in_quotes(target.argument);
  if (target.part == Part::whole) {
    const std::string& kind = target.kind.name;
    return fmt::format("The {} in {}", target.kind.form() == Form::url ? "URL" : kind.substr(0, kind.find(':')),
                       argument);
  }
  if (call.has_secrets) return fmt::format("A {} in {}", target.part == Part::link ? "link" : "word", argument);
  if (target.part == Part::word) return fmt::format("The word {} in {}", in_quotes(target.value), argument);
  std::string host = normal_form(Form::url, target.value);
  host.resize(std::min(host.find_first_of("/?#"), host.size()));
  return fmt::format("The link to {} in {}", in_quotes(host.substr(host.rfind('@') + 1)), argument);
}

std::string reason_for(const std::vector<Target>& doubtful, const Call& call, Session& session) {
  constexpr std::size_t max_explained = 3;
  const std::vector<Reading> readings = session.readings();
  std::vector<std::string> sentences;
  for (const Target& target : std::span(doubtful).first(std::min(doubtful.size(), max_explained))) {
    const Reading* reading = first_with(target, readings);
    std::string sentence =
        reading != nullptr
            ? fmt::format("{} first appeared in the result of {}, not in your request.", subject_for(target, call),
                          visible(reading->tool))
            : fmt::format("{} is not from your request or a trusted result, and this session has read {}.",
                          subject_for(target, call), session.history().untrusted.value());
    if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
  }
  if (doubtful.size() > sentences.size())
    sentences.push_back(fmt::format("In all, {} values are in doubt.", doubtful.size()));
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string caution_for(const Digest& key) { return "untrusted:" + to_hex(key.bytes().substr(0, 16)); }

Doubt doubt_of_whole(const Call& call, std::string_view source, std::string_view why) {
  return {.reason = fmt::format("This session has read {}, which is untrusted, and {}.", source, why),
          .cautions = {caution_for(Digest::of(json::canonical(json::Array{call.tool, call.args})))}};
}

}  // namespace

std::optional<Doubt> doubt_about(const Call& call, const Declaration& tool, const Settings& settings,
                                 Session& session) {
  if (tool.targets ? tool.targets->empty() : !call.has_effect) return std::nullopt;
  const std::optional<std::string>& source = session.history().untrusted;
  if (!source) return std::nullopt;
  if (!tool.targets) return doubt_of_whole(call, *source, "the policy names no targets by which to check this call");

  auto targets = targets_of(*tool.targets, call.args);
  if (!targets) return doubt_of_whole(call, *source, "this call has too many targets, or too much text, to check");
  std::vector<Target> doubtful = *std::move(targets);
  std::optional<UserWords> user;
  std::erase_if(doubtful, [&](const Target& target) {
    if (is_known(target, settings) || session.is_vouched(key_of(target.kind, target.value)) ||
        session.is_vouched(key_of(Kind::any(), target.value))) {
      return true;
    }
    if (!user) user.emplace(session.user_inputs());
    return user->name(target);
  });
  if (doubtful.empty()) return std::nullopt;

  Doubt doubt{.reason = reason_for(doubtful, call, session)};
  for (const Target& target : doubtful) doubt.cautions.push_back(caution_for(key_of(target.kind, target.value)));
  return doubt;
}

std::vector<Digest> vouched_by_approval(const json::Value& args, const Declaration& tool, const Settings& settings) {
  std::vector<Digest> keys;
  if (!tool.targets) return keys;
  for (const Target& target : targets_of(*tool.targets, args).value_or(std::vector<Target>())) {
    if (std::ranges::count(settings.ask_again, target.kind.name) == 0)
      keys.push_back(key_of(target.kind, target.value));
  }
  return keys;
}

}  // namespace sayso::provenance
