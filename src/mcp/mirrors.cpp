#include "mcp/mirrors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/ascii.hpp"
#include "base/crypto.hpp"
#include "json/canonical.hpp"

namespace sayso::mcp {
namespace {

constexpr std::string_view wrapper_start = "=?base64?";
constexpr std::string_view wrapper_end = "?=";

bool is_wrapped(std::string_view value) {
  return value.starts_with(wrapper_start) && value.substr(wrapper_start.size()).ends_with(wrapper_end);
}

std::optional<std::string> decode_mirror(std::string_view value) {
  if (!is_wrapped(value)) return std::string(value);
  value.remove_prefix(wrapper_start.size());
  value.remove_suffix(wrapper_end.size());
  return from_base64(value, Base64::padded);
}

}  // namespace

net::Pairs mirrors_of_request(std::string_view method, const json::Object& params) {
  net::Pairs mirrors{{"Mcp-Method", std::string(method)}};
  std::string_view key;
  if (method == "tools/call" || method == "prompts/get") key = "name";
  if (method == "resources/read") key = "uri";
  if (method == "tasks/get" || method == "tasks/update" || method == "tasks/cancel") key = "taskId";
  if (!key.empty() && member(params, key).if_string()) mirrors.emplace_back("Mcp-Name", text_of(member(params, key)));
  return mirrors;
}

net::Pairs mirrors_of_arguments(const json::Value& schema, const json::Value& arguments, IfAbsent if_absent) {
  net::Pairs mirrors;
  for (const auto& [name, property] : members_of(schema["properties"])) {
    const json::Value& argument = arguments[name];
    const std::string& header = text_of(property["x-mcp-header"]);
    if (is_header_name(header) && (!argument.is_null() || if_absent == IfAbsent::give_empty)) {
      const bool is_spelled = argument.if_number() || argument.if_bool();
      mirrors.emplace_back("Mcp-Param-" + header, is_spelled ? json::canonical(argument) : text_of(argument));
    }
    std::ranges::move(mirrors_of_arguments(property, argument, if_absent), std::back_inserter(mirrors));
  }
  return mirrors;
}

std::string encode_mirror(std::string_view value) {
  const bool is_plain = !value.empty() && !value.starts_with(' ') && !value.ends_with(' ') && !is_wrapped(value) &&
                        std::ranges::all_of(value, [](char byte) { return byte >= ' ' && byte <= '~'; });
  if (is_plain) return std::string(value);
  return fmt::format("{}{}{}", wrapper_start, to_base64(value, Base64::padded), wrapper_end);
}

Faulty<void> check_mirrors(const net::Pairs& expected, const HeaderReader& header) {
  for (const auto& [name, value] : expected) {
    if (decode_mirror(header(name)) == value) continue;
    return fault(codes::header_mismatch, fmt::format("the header {} is missing, or differs from the body", name));
  }
  return {};
}

bool is_header_name(std::string_view name) { return is_word(name, "!#$%&'*+-.^_`|~"); }

}  // namespace sayso::mcp
