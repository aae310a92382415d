#include "client/screening.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "client/reply.hpp"

namespace sayso::client {
namespace {

constexpr const char* placeholder_mark = "placeholder";  // A field of the error.

bool is_one_of(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::ranges::find(keys, key) != keys.end();
}

// A host that finds the shape of a replacement wrong may hand its model the original.
bool could_be_set_word(std::string_view text) {
  constexpr std::size_t longest_word = 24;
  return text.empty() || (text.size() <= longest_word && is_word(text, "/+.-_"));
}

bool is_shape_or_binary(std::string_view key, std::string_view text) {
  constexpr std::size_t shortest_binary = 1024;
  if (is_one_of(key, {"type", "mimeType", "media_type", "role", "resultType", "cacheScope", "mode", "status"})) {
    return could_be_set_word(text);
  }
  return is_one_of(key, {"data", "blob", "base64"}) && text.size() >= shortest_binary && is_word(text, "+/=");
}

using Rewrite = std::function<json::Value(std::string_view key, const json::Value& part)>;

// Visits, always in the same order, each part of an envelope that its sender was free to write.
json::Value with_parts(const json::Value& value, std::string_view key, const Rewrite& rewrite) {
  if (const std::string* text = value.if_string()) return is_shape_or_binary(key, *text) ? value : rewrite(key, value);
  if (key == "_meta" || (!value.if_array() && !value.if_object())) return value;
  if (is_one_of(key, {"structuredContent", "data"})) return rewrite(key, value);
  if (const json::Array* items = value.if_array()) {
    json::Array rewritten;
    rewritten.reserve(items->size());
    for (const json::Value& item : *items) rewritten.push_back(with_parts(item, "", rewrite));
    return rewritten;
  }
  json::Object rewritten;
  for (const auto& [name, part] : value.as_object()) {
    // Its `audience` is a list of set words.
    rewritten.set(name, name == "annotations" && !part["audience"].is_null() ? part : with_parts(part, name, rewrite));
  }
  return rewritten;
}

bool has_items(const json::Value& list, std::size_t count) {
  return list.if_array() && list.as_array().size() == count;
}

// Like <EMAIL_1>.
bool may_hold_placeholder(std::string_view text) {
  for (std::size_t at = text.find('<'); at != std::string_view::npos; at = text.find('<', at + 1)) {
    const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_", at + 1);
    if (end == std::string_view::npos) return false;
    if (text[end] == '>' && is_digit(text[end - 1]) && text.substr(at, end - at).contains('_')) {
      return true;
    }
  }
  return false;
}

bool holds_placeholder(const json::Value& value);

bool members_hold_placeholder(const json::Object& members) {
  return std::ranges::any_of(members, [](const json::Member& each) {
    return may_hold_placeholder(each.key) || holds_placeholder(each.value);
  });
}

bool holds_placeholder(const json::Value& value) {
  if (value.if_string()) return may_hold_placeholder(value.as_string());
  if (value.if_array()) return std::ranges::any_of(value.as_array(), holds_placeholder);
  return value.if_object() && members_hold_placeholder(value.as_object());
}

}  // namespace

Result<Screened> screen(const Agent& agent, const Screening& screening, const json::Value& message) {
  json::Array texts;
  json::Array others;
  with_parts(message, "text", [&](std::string_view key, const json::Value& part) {
    (key == "text" ? texts : others).push_back(part);
    return json::Value();
  });
  const std::array counts{texts.size(), others.size()};
  json::Object body{{"content", std::move(texts)},
                    {"data", std::move(others)},
                    {"mask", screening.masks},
                    {"session", screening.session},
                    {"source", screening.tool ? "tool" : "user"}};
  if (screening.tool) body.set("tool", screening.tool);
  // Whoever writes to a model may speak of a placeholder that it has shown them.
  if (!screening.tool) body.set("keep_placeholders", true);
  if (!screening.wraps) body.set("wrap", false);

  const json::Value reply = SAYSO_TRY(agent.post("/v1/screen", body));
  if (reply["action"] == "block") {
    return Screened{.blocked = reply["reason"].if_string() ? visible(reply["reason"].as_string()) : "It is blocked."};
  }
  if (!has_items(reply["content"], counts[0]) || !has_items(reply["data"], counts[1]) ||
      !reply["findings"].if_array()) {
    return not_the_api(200);
  }
  Screened screened{.is_suspect = reply["action"] != "pass", .is_partly_screened = !has_items(reply["failed_open"], 0)};
  auto next_text = reply["content"].as_array().begin();
  auto next_other = reply["data"].as_array().begin();
  screened.message = with_parts(message, "text", [&](std::string_view key, const json::Value& /*part*/) {
    return *(key == "text" ? next_text : next_other)++;
  });
  for (const json::Value& finding : reply["findings"].as_array()) {
    const std::string* type = finding["type"].if_string();
    if (type && *type != "INJECTION") screened.types.push_back(visible(*type));
  }
  return screened;
}

json::Value emptied(const json::Value& message, std::string_view notice) {
  const auto is_body = [](std::string_view key) { return is_one_of(key, {"", "text", "content", "stdout", "result"}); };
  const json::Value* chosen = nullptr;
  std::pair<bool, std::size_t> best;
  with_parts(message, "", [&](std::string_view key, const json::Value& part) {
    if (!part.if_string()) return json::Value();
    if (const std::pair rank(is_body(key), part.as_string().size()); !chosen || rank > best) {
      chosen = &part;
      best = rank;
    }
    return json::Value();
  });
  return with_parts(message, "", [&](std::string_view key, const json::Value& part) -> json::Value {
    if (&part == chosen) return notice;
    if (part.if_string()) return !is_body(key) && could_be_set_word(part.as_string()) ? part : json::Value("");
    return part.if_array() ? json::Value(json::Array()) : json::Object();
  });
}

Result<json::Object> restored(const Agent& agent, std::string_view session, std::string_view tool, json::Object args) {
  if (!members_hold_placeholder(args)) return args;
  const json::Value reply =
      SAYSO_TRY(agent.post("/v1/restore", {{"args", std::move(args)}, {"session", session}, {"tool", tool}}));
  if (reply["args"].if_object()) return reply["args"].as_object();
  if (!reply["reason"].if_string()) return not_the_api(200);
  return std::unexpected(Error{Code::forbidden,
                               visible(reply["reason"].as_string()),
                               "leave the placeholder out",
                               {{placeholder_mark, "refused"}}});
}

bool is_placeholder_refusal(const Error& error) { return error.fields.contains(placeholder_mark); }

json::Value args_for_model(const Agent& agent, const Request& request) {
  const Action& action = request.action();
  // A person may have put in what only a remote detector finds, and those are not asked about a request.
  if (request["masked"] != true && request["screen_result"] != true) return action.args();
  const Result<json::Value> reply = agent.post("/v1/mask", {{"content", action.args()}, {"session", action.session()}});
  return reply ? (*reply)["content"] : json::Value("(withheld)");
}

}  // namespace sayso::client
