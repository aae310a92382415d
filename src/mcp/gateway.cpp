#include "mcp/gateway.hpp"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "files/files.hpp"
#include "json/canonical.hpp"
#include "mcp/framing.hpp"
#include "mcp/http_front.hpp"
#include "mcp/ledger.hpp"
#include "mcp/peer.hpp"
#include "sandbox/linux/calls.hpp"
#include "world/descriptor.hpp"

namespace sayso::mcp {
namespace {

using world::Descriptor;

using SteadyClock = std::chrono::steady_clock;

constexpr Duration tick = std::chrono::seconds(1);
// For calls that are running when the gateway is told to stop.
constexpr Duration stopping_grace = std::chrono::seconds(10);
// A client that has closed standard input sends SIGTERM next, and SIGKILL two seconds after that.
constexpr Duration grace_after_signal = std::chrono::seconds(1);
constexpr Duration time_to_end_servers = std::chrono::seconds(4);

class StandardOutlet final : public Outlet {
 public:
  bool send(const json::Value& message) override {
    const std::string line = json::canonical(message) + '\n';
    const std::scoped_lock lock(mutex_);
    return write_all(STDOUT_FILENO, line);
  }

  bool finish(const json::Value& response) override { return !response.is_null() && send(response); }

 private:
  std::mutex mutex_;
};

// The signals that stop the gateway, as a descriptor. No thread receives them otherwise.
class StopSignals {
 public:
  StopSignals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::ignore = std::signal(SIGPIPE, SIG_IGN);
    descriptor_ = Descriptor(linux_calls::open_signals(signals));
  }

  [[nodiscard]] pollfd watch() const { return {.fd = descriptor_.get(), .events = POLLIN}; }

  [[nodiscard]] bool comes_within(Duration time) const {
    pollfd watched = watch();
    return poll(&watched, 1, static_cast<int>(time.count())) > 0;
  }

 private:
  Descriptor descriptor_;
};

void read_standard_input(Peer& peer, const StopSignals& signals) {
  const auto outlet = std::make_shared<StandardOutlet>();
  peer.set_stream(outlet);
  LineReader lines(max_client_message_bytes);
  std::string buffer(std::size_t{64} << 10U, '\0');
  for (auto next_tick = SteadyClock::now() + tick;;) {
    std::array watched{pollfd{.fd = STDIN_FILENO, .events = POLLIN}, signals.watch()};
    poll(watched.data(), watched.size(), tick.count());
    if (watched[1].revents != 0) return;
    if (SteadyClock::now() >= next_tick) {
      peer.tend();
      next_tick = SteadyClock::now() + tick;
    }
    if (watched[0].revents == 0) continue;
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) continue;
    const std::string_view bytes = count > 0 ? std::string_view(buffer.data(), static_cast<std::size_t>(count)) : "\n";
    for (Frame& frame : lines.feed(bytes)) peer.receive(std::move(frame), outlet);
    if (count <= 0) return;
  }
}

void serve_standard_streams(const std::shared_ptr<Commons>& commons, const StopSignals& signals) {
  const auto peer = Peer::make(commons, std::make_shared<Identity>(commons->options.gate));
  read_standard_input(*peer, signals);
  peer->leave();
  const auto until = SteadyClock::now() + stopping_grace;
  while (!peer->drain(Duration(50)) && SteadyClock::now() < until && !signals.comes_within(Duration::zero())) {
  }
  std::ignore = peer->drain(grace_after_signal);
  peer->close_servers();
}

Result<> serve_http(const std::shared_ptr<Commons>& commons, const StopSignals& signals) {
  const Options& options = commons->options;
  const auto front = std::make_shared<HttpFront>(commons);
  const auto server = SAYSO_TRY(
      net::Server::start({.listen = *options.listen,
                          .tls = options.tls,
                          .max_connections = 1000,
                          .max_body_bytes = max_client_message_bytes,
                          .refusal = HttpFront::refusal,
                          .on_exception = remark},
                         [front](std::shared_ptr<net::Exchange> exchange) { front->handle(std::move(exchange)); }));
  remark(fmt::format("listening at {}/mcp", server->url()));
  if (!options.tls && !is_loopback_authority(*options.listen)) {
    remark("tokens will cross the network unencrypted; give --tls-cert and --tls-key, or end TLS in a proxy");
  }
  while (!signals.comes_within(tick)) front->tend();

  const std::vector<std::shared_ptr<Peer>> peers = front->retire();
  for (const auto& peer : peers) peer->leave();
  const auto until = SteadyClock::now() + stopping_grace;
  for (const auto& peer : peers) std::ignore = peer->drain(std::chrono::ceil<Duration>(until - SteadyClock::now()));
  for (const auto& peer : peers) peer->close_servers();
  server->stop(tick);
  return {};
}

Result<> check_options(const Options& options) {
  if (options.allows_anonymous && !is_loopback_authority(options.listen.value_or(""))) {
    return invalid("anonymous clients are allowed only on this machine", "listen on 127.0.0.1, or use tokens");
  }
  if (!options.listen || options.allows_anonymous) std::ignore = SAYSO_TRY(client::http_transport(options.gate));
  return make_private_folders(options.state);
}

}  // namespace

Result<> run_gateway(Options options) {
  SAYSO_TRY(check_options(options));
  for (ServerSettings& server : options.servers) {
    SAYSO_TRY(check_no_token(server));
    // Roots can replace the folders that a server was started with, which is not for a remote client to do.
    if (!server.takes_roots) server.takes_roots = !options.listen;
  }
  // The servers run as the same user.
  linux_calls::hide_own_memory();
  const StopSignals signals;
  const std::shared_ptr<Commons> commons(new Commons{.options = std::move(options)});
  if (commons->options.listen) {
    SAYSO_TRY(serve_http(commons, signals));
  } else {
    serve_standard_streams(commons, signals);
  }
  // A thread that is still at work must not see the libraries torn down.
  if (!commons->workers.drain(time_to_end_servers)) std::_Exit(EXIT_SUCCESS);
  return {};
}

}  // namespace sayso::mcp
