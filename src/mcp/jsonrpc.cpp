#include "mcp/jsonrpc.hpp"

#include <fmt/format.h>

#include <utility>

#include "json/parse.hpp"

namespace sayso::mcp {
namespace {

// Schemas and structured results nest deeper than the arguments that the gate takes.
constexpr std::size_t max_message_depth = 200;
constexpr std::size_t max_skimmed_token_bytes = 256;

bool is_id(const json::Value& id) { return id.if_string() || (id.if_number() && id.if_number()->is_integer()); }

}  // namespace

Fault Fault::read(const json::Value& error) {
  const json::Number* number = error["code"].if_number();
  return {.code = number ? number->to_int64().value_or(codes::internal_error) : codes::internal_error,
          .message = text_of(error["message"]),
          .data = error["data"]};
}

json::Object Fault::document() const {
  json::Object error{{"code", code}, {"message", message}};
  if (!data.is_null()) error.set("data", data);
  return error;
}

std::unexpected<Fault> fault(std::int64_t code, std::string message, json::Value data) {
  return std::unexpected(Fault{.code = code, .message = std::move(message), .data = std::move(data)});
}

std::unexpected<Fault> unanswered(Fate fate, std::string message) {
  return std::unexpected(Fault{.message = std::move(message), .fate = fate});
}

void Skimmer::feed(std::string_view bytes) {
  for (const char byte : bytes) {
    if (in_string_) {
      in_string_ = escaped_ || byte != '"';
      escaped_ = !escaped_ && byte == '\\';
    } else if (byte == '{' || byte == '[') {
      ++depth_;
      continue;
    } else if (byte == '}' || byte == ']') {
      if (depth_ == 0) continue;
      if (--depth_ == 0) end_member();
      continue;
    } else if (depth_ == 1 && byte == ',') {
      end_member();
      continue;
    } else if (depth_ == 1 && byte == ':') {
      key_ = text_of(json::parse(std::exchange(token_, {})).value_or(nullptr));
      has_method_ = has_method_ || key_ == "method";
      continue;
    } else {
      in_string_ = byte == '"';
    }
    if (depth_ == 1 && token_.size() < max_skimmed_token_bytes) token_ += byte;
  }
}

void Skimmer::end_member() {
  if (key_ == "id") id_ = json::parse(token_).value_or(nullptr);
  key_.clear();
  token_.clear();
}

Unreadable Skimmer::conclude(Fault why) const {
  return {.id = is_id(id_) ? id_ : json::Value(), .has_method = has_method_, .fault = std::move(why)};
}

Frame parse_frame(std::string_view text) {
  auto document = json::parse(text, max_message_depth);
  if (document) return *std::move(document);
  Skimmer skimmer;
  skimmer.feed(text);
  return std::unexpected(skimmer.conclude({.code = codes::parse_error, .message = document.error().message()}));
}

Fault too_long(std::size_t max_bytes) {
  return {.code = codes::invalid_request,
          .message = fmt::format("the message is longer than {} bytes; send less at a time", max_bytes)};
}

std::expected<Message, Unreadable> read_message(json::Value document) {
  const json::Value id = document["id"];
  json::Object* members = document.if_object();
  const bool has_method = members && members->contains("method");
  const auto refuse = [&](const char* why) {
    const bool is_response = members && !has_method && (members->contains("result") || members->contains("error"));
    return std::unexpected(Unreadable{.id = is_id(id) ? id : json::Value(),
                                      .has_method = !is_response,
                                      .fault = {.code = codes::invalid_request, .message = why}});
  };
  if (!members || document["jsonrpc"] != "2.0") return refuse(R"(a message must be an object with "jsonrpc": "2.0")");

  if (has_method) {
    const bool is_request = members->contains("id");
    if (text_of(document["method"]).empty()) return refuse(R"("method" must be a string)");
    if (is_request && !is_id(id)) return refuse(R"("id" must be a string or an integer)");
    Message call{.kind = is_request ? Message::Kind::request : Message::Kind::notification,
                 .id = id,
                 .method = document["method"].as_string()};
    if (document["params"].is_null()) return call;
    if (!document["params"].if_object()) return refuse(R"("params" must be an object)");
    call.params = std::move(*members->find("params")->if_object());
    return call;
  }

  Message response{.kind = Message::Kind::response, .id = id};
  if (document["error"].if_object() && document["result"].is_null()) {
    response.reply = std::unexpected(Fault::read(document["error"]));
  } else if (document["result"].if_object() && document["error"].is_null() && is_id(id)) {
    response.reply = std::move(*members->find("result")->if_object());
  } else {
    return refuse(R"(a message needs a "method", or an "id" with one object as "result" or "error")");
  }
  return response;
}

json::Object request_message(json::Value id, std::string_view method, json::Object params) {
  json::Object message = notification_message(method, std::move(params));
  message.set("id", std::move(id));
  return message;
}

json::Object notification_message(std::string_view method, json::Object params) {
  json::Object message{{"jsonrpc", "2.0"}, {"method", method}};
  if (!params.empty()) message.set("params", std::move(params));
  return message;
}

json::Object response_message(json::Value id, Reply reply) {
  if (!reply) return {{"error", reply.error().document()}, {"id", std::move(id)}, {"jsonrpc", "2.0"}};
  return {{"id", std::move(id)}, {"jsonrpc", "2.0"}, {"result", *std::move(reply)}};
}

void set_meta(json::Object& holder, std::string_view key, json::Value value) {
  if (!member(holder, "_meta").if_object()) holder.set("_meta", json::Object());
  holder.find("_meta")->if_object()->set(key, std::move(value));
}

void erase_meta(json::Object& holder, std::string_view key) {
  if (!members_of(member(holder, "_meta")).contains(key)) return;
  json::Object& meta = *holder.find("_meta")->if_object();
  meta.erase(key);
  if (meta.empty()) holder.erase("_meta");
}

}  // namespace sayso::mcp
