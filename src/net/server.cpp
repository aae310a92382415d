#include "net/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <csignal>
#include <mutex>
#include <thread>
#include <unordered_set>
#include <vector>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "net/connection.hpp"
#include "net/loop_mailbox.hpp"
#include "net/socket_stream.hpp"
#include "net/tls.hpp"

namespace sayso::net {
namespace {

using namespace std::chrono_literals;
using asio::ip::tcp;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

// Past this many connections that wait to be refused, further ones are just closed.
constexpr std::size_t max_surplus_connections = 256;
// Accepting fails again at once for as long as the process is out of descriptors.
constexpr Duration accept_retry_delay = 50ms;

struct Address {
  std::string host;  // As written, with any brackets.
  tcp::endpoint endpoint;
};

Result<Address> resolve(std::string_view listen) {
  const auto refusal = [&](std::string_view why) {
    return invalid(fmt::format("cannot listen on {}: {}", in_quotes(listen), why),
                   "write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080");
  };
  const std::size_t colon = listen.rfind(':');
  if (colon == std::string_view::npos) return refusal("it has no port");
  const std::string_view host = listen.substr(0, colon);
  const std::string_view digits = listen.substr(colon + 1);
  if (!parse_integer<std::uint16_t>(digits)) return refusal("the port is not a number from 0 to 65535");

  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string_view name = bracketed ? host.substr(1, host.size() - 2) : host;
  if (name.empty()) return refusal("it has no host");
  if (bracketed != name.contains(':')) return refusal("an IPv6 address, and nothing else, goes in brackets");

  asio::io_context io;
  error_code problem;
  const auto found =
      asio::ip::basic_resolver<tcp, Executor>(io).resolve(name, digits, tcp::resolver::numeric_service, problem);
  if (problem || found.empty()) return refusal("the host is unknown");
  // Of localhost's two addresses, every client can reach this one.
  const auto v4 = std::ranges::find_if(found, [](const auto& entry) { return entry.endpoint().address().is_v4(); });
  return Address{std::string(host), (v4 != found.end() ? v4 : found.begin())->endpoint()};
}

Error cannot_listen(std::string_view listen, error_code problem) {
  const char* remedy = "check the address and the process's limits";
  if (problem == asio::error::address_in_use) remedy = "stop the program that has this port, or choose another";
  if (problem == asio::error::access_denied) remedy = "choose a port above 1023";
  if (problem == boost::system::errc::address_not_available) remedy = "choose one of this machine's addresses";
  return {Code::unavailable, fmt::format("cannot listen on {} ({})", in_quotes(listen), problem.message()), remedy, {}};
}

// One thread, its event loop and the connections on it.
struct Worker {
  explicit Worker(const Service& service) : mailbox(std::make_shared<LoopMailbox>(io, service)) {}

  void run(const Service& service) {
    // OpenSSL writes to sockets without MSG_NOSIGNAL.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

    const auto keep_running = asio::make_work_guard(io);
    while (!io.stopped()) {
      try {
        io.run();
      } catch (...) {
        service.report_exception();
      }
    }
  }

  asio::io_context io{1};
  std::shared_ptr<LoopMailbox> mailbox;
  std::unordered_set<std::shared_ptr<Connection>> connections;
  std::thread thread;
};

// Counts a connection for as long as it is held.
struct GiveUpSeat {
  void operator()(std::atomic<std::size_t>* taken) const { --*taken; }
};
using Seat = std::unique_ptr<std::atomic<std::size_t>, GiveUpSeat>;

Seat take_seat(std::atomic<std::size_t>& taken, std::size_t seats) {
  if (taken >= seats) return nullptr;
  ++taken;
  return Seat(&taken);
}

class AsioServer final : public Server {
 public:
  AsioServer(ServerOptions options, Handler handler, TlsContext tls)
      : service_{.options = std::move(options), .handler = std::move(handler)}, tls_(std::move(tls)) {}
  ~AsioServer() override { halt(); }

  // Throws Asio's errors.
  void serve(const Address& address) {
    std::generate_n(std::back_inserter(workers_), service_.options.threads,
                    [this] { return std::make_unique<Worker>(service_); });
    acceptor_.emplace(workers_.front()->io, address.endpoint, /*reuse_addr=*/true);
    accept_retry_.emplace(workers_.front()->io);
    url_ = fmt::format("{}://{}:{}", tls_ ? "https" : "http", address.host, acceptor_->local_endpoint().port());
    accept_next();
    for (const auto& worker : workers_) worker->thread = std::thread(&Worker::run, worker.get(), std::cref(service_));
  }

  [[nodiscard]] std::string url() const override { return url_; }

  void stop(Duration grace) override {
    const std::lock_guard lock(stop_mutex_);
    if (service_.stopping.exchange(true)) return;
    workers_.front()->mailbox->post([this] { acceptor_->close(); });
    for (const auto& worker : workers_) {
      worker->mailbox->post([&open = worker->connections] {
        for (const auto& connection : std::vector(open.begin(), open.end())) connection->advance();
      });
    }
    const auto began = Clock::now();
    while (admitted_ > 0 && std::chrono::floor<Duration>(Clock::now() - began) < grace)
      std::this_thread::sleep_for(1ms);
    halt();
  }

 private:
  void halt() {
    for (const auto& worker : workers_) worker->io.stop();
    for (const auto& worker : workers_) {
      if (worker->thread.joinable()) worker->thread.join();
    }
    for (const auto& worker : workers_) worker->mailbox->close();
    acceptor_.reset();
    accept_retry_.reset();
    // In order, because an accept left in the first loop refers to another loop.
    for (auto& worker : workers_) worker.reset();
    workers_.clear();
  }

  void accept_next() {
    if (service_.stopping) return;
    Worker& worker = *workers_[accepted_++ % workers_.size()];
    acceptor_->async_accept(worker.io, [this, &worker](error_code problem, Socket socket) {
      if (problem) {
        accept_retry_->expires_after(accept_retry_delay);
        accept_retry_->async_wait([this](error_code) { accept_next(); });
        return;
      }
      accept_next();
      hand_over(std::move(socket), worker);
    });
  }

  void hand_over(Socket socket, Worker& worker) {
    Seat seat = take_seat(admitted_, service_.options.max_connections);
    const Admission admission = seat ? Admission::admitted : Admission::surplus;
    if (!seat) seat = take_seat(surplus_, max_surplus_connections);
    if (!seat) return;
    asio::dispatch(worker.io, [this, &worker, admission, socket = std::move(socket), seat = std::move(seat)]() mutable {
      const auto connection = std::make_shared<Connection>(
          service_, std::make_unique<SocketStream>(std::move(socket), tls_.get()), worker.mailbox, admission,
          [&worker, seat = std::move(seat)](const std::shared_ptr<Connection>& closed) mutable {
            seat.reset();
            worker.connections.erase(closed);
          });
      worker.connections.insert(connection);
      connection->start();
    });
  }

  Service service_;
  const TlsContext tls_;
  std::string url_;
  std::atomic<std::size_t> admitted_ = 0;
  std::atomic<std::size_t> surplus_ = 0;
  std::mutex stop_mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;

  // Used on the first worker's thread.
  std::optional<Acceptor> acceptor_;
  std::optional<Timer> accept_retry_;
  std::size_t accepted_ = 0;
};

}  // namespace

Result<std::unique_ptr<Server>> Server::start(ServerOptions options, Handler handler) {
  if (options.threads == 0) return invalid("the server has no threads", "give it at least one");
  if (!handler || !options.refusal) return invalid("the server lacks a handler or a wording for refusals", "set both");
  const std::string listen = options.listen;
  try {
    const Address address = SAYSO_TRY(resolve(listen));
    TlsContext tls;
    if (options.tls) tls = SAYSO_TRY(load_tls(*options.tls));
    auto server = std::make_unique<AsioServer>(std::move(options), std::move(handler), std::move(tls));
    server->serve(address);
    return server;
  } catch (const boost::system::system_error& failure) {
    return std::unexpected(cannot_listen(listen, failure.code()));
  } catch (const std::system_error& failure) {
    return fail(Code::unavailable, fmt::format("cannot start the server's threads ({})", failure.code().message()),
                "ask for fewer");
  }
}

}  // namespace sayso::net
