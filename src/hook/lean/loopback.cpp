#include "hook/lean/loopback.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <memory>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/ascii.hpp"
#include "client/checks.hpp"

namespace sayso::hook {
namespace {

namespace beast = boost::beast;

constexpr std::uint64_t max_reply_bytes = std::uint64_t{256} << 20U;

// A blocking socket in the shape that Beast reads and writes. Asio's own blocking calls cannot time out.
class LoopbackSocket {
 public:
  LoopbackSocket() = default;
  LoopbackSocket(const LoopbackSocket&) = delete;
  LoopbackSocket& operator=(const LoopbackSocket&) = delete;
  ~LoopbackSocket() { disconnect(); }

  [[nodiscard]] bool is_open() const { return descriptor_ >= 0; }

  void disconnect() {
    if (is_open()) close(std::exchange(descriptor_, -1));
  }

  [[nodiscard]] beast::error_code connect_to(std::uint16_t port, Duration timeout) {
    descriptor_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const timeval limit{.tv_sec = timeout.count() / 1000, .tv_usec = timeout.count() % 1000 * 1000};
    const int yes = 1;
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const bool connected = is_open() && setsockopt(descriptor_, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
                           setsockopt(descriptor_, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
                           setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes) == 0 &&
                           connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    return connected ? beast::error_code() : last_error();
  }

  template <class Buffers>
  std::size_t read_some(const Buffers& buffers, beast::error_code& error) {
    const boost::asio::mutable_buffer first = *boost::asio::buffer_sequence_begin(buffers);
    const ssize_t count = recv(descriptor_, first.data(), first.size(), 0);
    error = count < 0 ? last_error() : beast::error_code();
    if (count == 0) error = boost::asio::error::eof;
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }

  // As one segment, so that the gate wakes once.
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers, beast::error_code& error) {
    const std::string bytes = beast::buffers_to_string(buffers);
    const ssize_t count = send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    error = count < 0 ? last_error() : beast::error_code();
    return static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }

  // Beast requires the throwing forms to exist, and is never asked to use them.
  template <class Buffers>
  std::size_t read_some(const Buffers& buffers);
  template <class Buffers>
  std::size_t write_some(const Buffers& buffers);

 private:
  static beast::error_code last_error() {
    return {errno == EAGAIN ? ETIMEDOUT : errno, boost::system::system_category()};
  }

  int descriptor_ = -1;
};

std::expected<client::Reply, beast::error_code> exchange_on(LoopbackSocket& socket, const std::string& host,
                                                            const std::string& token, const client::Call& call) {
  beast::http::request<beast::http::string_body> request;
  request.method_string(call.method);
  request.target(call.target);
  request.set(beast::http::field::host, host);
  request.set(beast::http::field::authorization, "Bearer " + token);
  request.set(beast::http::field::content_type, call.content_type);
  request.body() = call.body;
  request.prepare_payload();

  // The gate may refuse a body before all of it is sent, so a failed write can still have a reply.
  beast::error_code unsent;
  beast::http::write(socket, request, unsent);
  beast::flat_buffer buffer;
  buffer.reserve(std::size_t{16} << 10U);
  beast::http::response_parser<beast::http::string_body> parser;
  parser.body_limit(max_reply_bytes);
  beast::error_code unread;
  beast::http::read(socket, buffer, parser, unread);
  if (unread) return std::unexpected(unsent ? unsent : unread);
  if (unsent || !parser.keep_alive()) socket.disconnect();
  return client::Reply{.status = static_cast<int>(parser.get().result_int()), .body = std::move(parser.get().body())};
}

}  // namespace

std::optional<std::uint16_t> loopback_port(std::string_view url) {
  constexpr std::string_view start = "http://127.0.0.1:";
  if (!url.starts_with(start)) return std::nullopt;
  url.remove_prefix(start.size());
  if (url.ends_with('/')) url.remove_suffix(1);
  return parse_integer<std::uint16_t>(url);
}

Result<client::Transport> loopback_transport(std::uint16_t port, const std::string& token, Duration timeout) {
  SAYSO_TRY(client::check_token(token));
  return [socket = std::make_shared<LoopbackSocket>(), host = fmt::format("127.0.0.1:{}", port), port, token,
          timeout](const client::Call& call) -> Result<client::Reply> {
    beast::error_code error = socket->is_open() ? beast::error_code() : socket->connect_to(port, timeout);
    if (!error) {
      auto reply = exchange_on(*socket, host, token, call);
      if (reply) return *std::move(reply);
      error = reply.error();
    }
    socket->disconnect();
    return fail(Code::unavailable, fmt::format("no reply from http://{} ({})", host, error.message()),
                "check that `sayso serve` is running there");
  };
}

}  // namespace sayso::hook
