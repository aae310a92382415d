// Outbound HTTP and HTTPS.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "net/exchange.hpp"

namespace sayso::net {

using FindHeader = std::function<std::optional<std::string>(const char* name)>;

struct Outbound {
  std::string method = "GET";
  std::string url;
  Pairs headers;
  std::string_view body;
  Duration timeout = std::chrono::seconds(30);  // Zero is no limit.
  std::size_t max_reply_bytes = std::size_t{1} << 20U;
  std::optional<std::string> ca_file;  // Trusted in place of the system's authorities.
  std::stop_token stop;                // Ends the call within a second.
  // Where a connection that was kept open fails, the request is sent again. This takes a new one, so it never is.
  bool is_sent_once = false;
  // For a reply that is read as it comes. With `on_body`, none of the body is kept.
  std::function<void(const FindHeader&)> on_head;
  std::function<void(std::string_view bytes)> on_body;
};

struct Fetched {
  int status = 0;
  std::string body;
  std::optional<Duration> retry_after;
};

enum class Trouble { unreachable, untrusted, not_tls, other };

struct FetchError {
  Trouble trouble;
  std::string detail;  // May name the host, but never the path or the query, which may be secret.
};

// Blocks. Verifies TLS, follows no redirect, and uses the environment's proxy except for loopback. It keeps
// connections open between calls, and is for one thread at a time.
class Fetcher {
 public:
  Fetcher();
  // Fails only where no reply came.
  [[nodiscard]] std::expected<Fetched, FetchError> fetch(const Outbound& outbound);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
};

// As libcurl spells a host: IPv6 in brackets.
[[nodiscard]] bool is_loopback_host(const std::string& host);

}  // namespace sayso::net
