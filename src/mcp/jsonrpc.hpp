// JSON-RPC 2.0, as MCP uses it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <string>
#include <string_view>

#include "json/value.hpp"

namespace sayso::mcp {

// A client's message must fit into a proposal. A server's may carry files.
inline constexpr std::size_t max_client_message_bytes = std::size_t{8} << 20U;
inline constexpr std::size_t max_server_message_bytes = std::size_t{32} << 20U;

namespace codes {
inline constexpr std::int64_t parse_error = -32700;
inline constexpr std::int64_t invalid_request = -32600;
inline constexpr std::int64_t method_not_found = -32601;
inline constexpr std::int64_t invalid_params = -32602;
inline constexpr std::int64_t internal_error = -32603;
inline constexpr std::int64_t legacy_resource_not_found = -32002;
inline constexpr std::int64_t header_mismatch = -32020;
inline constexpr std::int64_t missing_capability = -32021;
inline constexpr std::int64_t unsupported_version = -32022;
// Ours, and so outside the reserved range: the gate did not let a resource or a prompt through.
inline constexpr std::int64_t not_permitted = 4030;
}  // namespace codes

// What became of a request that has no result.
enum class Fate {
  answered,  // With this error.
  not_sent,  // The server cannot have acted on it.
  lost,      // The server may have acted on it.
};

struct Fault {
  std::int64_t code = codes::internal_error;
  std::string message;
  json::Value data;
  Fate fate = Fate::answered;

  [[nodiscard]] static Fault read(const json::Value& error);
  [[nodiscard]] json::Object document() const;
};

template <class T>
using Faulty = std::expected<T, Fault>;
using Reply = Faulty<json::Object>;

[[nodiscard]] std::unexpected<Fault> fault(std::int64_t code, std::string message, json::Value data = {});
[[nodiscard]] std::unexpected<Fault> unanswered(Fate fate, std::string message);

struct Message {
  enum class Kind { request, notification, response };

  Kind kind = Kind::notification;
  json::Value id;  // A string or an integer. Null in a notification, and in an error about an unreadable message.
  std::string method;
  json::Object params;
  Reply reply;  // Of a response.
};

// A message that cannot be taken, with as much as is needed to tell whoever waits for it.
struct Unreadable {
  json::Value id;
  bool has_method = false;
  Fault fault;

  [[nodiscard]] bool is_response() const { return !has_method && !id.is_null(); }
};

// Finds a message's `id`, and whether it has a `method`, in text that is malformed or too long to keep.
class Skimmer {
 public:
  void feed(std::string_view bytes);
  [[nodiscard]] Unreadable conclude(Fault why) const;

 private:
  void end_member();

  std::size_t depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  std::string key_;
  std::string token_;  // The start of the top-level key or value that is being read.
  json::Value id_;
  bool has_method_ = false;
};

// One message or a batch, not yet looked into.
using Frame = std::expected<json::Value, Unreadable>;

[[nodiscard]] Frame parse_frame(std::string_view text);
[[nodiscard]] Fault too_long(std::size_t max_bytes);
[[nodiscard]] std::expected<Message, Unreadable> read_message(json::Value document);

[[nodiscard]] json::Object request_message(json::Value id, std::string_view method, json::Object params);
[[nodiscard]] json::Object notification_message(std::string_view method, json::Object params = {});
[[nodiscard]] json::Object response_message(json::Value id, Reply reply);

void set_meta(json::Object& holder, std::string_view key, json::Value value);
// Also removes a `_meta` that this leaves empty.
void erase_meta(json::Object& holder, std::string_view key);

}  // namespace sayso::mcp
