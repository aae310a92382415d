// What a route sees of HTTP. Nothing here depends on the HTTP library, so routes compile quickly and can also be
// driven in process.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.hpp"
#include "base/time.hpp"

namespace sayso::net {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Target {
  std::vector<std::string> segments;  // The path, split and then percent-decoded.
  Pairs query;                        // Percent-decoded, in order. A `+` is a space.
};

// Refuses a target that is not a path with an optional query, or that decodes to anything but UTF-8.
[[nodiscard]] Result<Target> parse_target(std::string_view text);

// Percent-encodes text for use as one path segment or one query value.
[[nodiscard]] std::string url_encoded(std::string_view text);

// The token in an Authorization header, if it has one.
[[nodiscard]] std::optional<std::string_view> bearer_token(std::string_view authorization);

struct Response {
  int status = 200;
  std::string content_type;
  Pairs headers;  // Content-Length, Transfer-Encoding and Connection are the server's to set.
  std::string body;
};

// Why a pause ended.
enum class Resumed { woken, timed_out, closing };

// One request and its reply. The handler and every callback run on the connection's own thread, one at a time, and
// only `post` and `wake` may be called from another. Dropping an exchange unanswered closes the connection.
// A callback never runs inside the call that registered it, and keeps the exchange alive until it has run.
class Exchange {
 public:
  virtual ~Exchange() = default;

  [[nodiscard]] virtual std::string_view method() const = 0;
  [[nodiscard]] virtual std::string_view target() const = 0;
  // Empty where the header is absent. The name's case does not matter.
  [[nodiscard]] virtual std::string_view header(std::string_view name) const = 0;

  // The body is read only on demand, so a caller can be refused before it costs any memory. At most once.
  // Fails with `too_large` past the limit, and `invalid_request` where it is malformed or too slow.
  virtual void read_body(std::move_only_function<void(Result<std::string>)> then) = 0;

  // Waits for `wake`, for the time to pass, or for the client to hang up or the server to stop (`closing`).
  // A `wake` that came since the last pause ends this one at once, so none is lost.
  virtual void pause(Duration at_most, std::move_only_function<void(Resumed)> then) = 0;
  virtual void wake() = 0;

  // Runs the task on the connection's thread, later.
  virtual void post(std::move_only_function<void()> task) = 0;

  // Sends part of a reply that has no set length: the head, the first time, and the body. `then` runs once the client
  // has taken it, and never if it does not. `respond` ends such a reply, sending nothing more.
  virtual void stream(Response part, std::move_only_function<void()> then) = 0;

  // Only the first reply counts. A `read_body` or `pause` that is unfinished, or comes later, never calls back.
  virtual void respond(Response response) = 0;
};

using Handler = std::function<void(std::shared_ptr<Exchange>)>;

}  // namespace sayso::net
