// A server reached by streamable HTTP.
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <tuple>
#include <vector>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "json/canonical.hpp"
#include "mcp/channel.hpp"
#include "mcp/eras.hpp"
#include "mcp/framing.hpp"
#include "mcp/oauth.hpp"
#include "net/fetch.hpp"

namespace sayso::mcp {
namespace {

constexpr Duration no_time_limit = Duration::zero();
constexpr Duration one_way_timeout = std::chrono::seconds(10);
constexpr Duration usual_reconnection = std::chrono::seconds(1);
constexpr Duration quickest_reconnection{100};
constexpr int max_failed_resumptions = 3;
constexpr std::size_t max_spare_fetchers = 4;

struct Trip {
  std::string method;
  net::Pairs headers;
  std::string body;
  std::optional<RequestId> id;
  Duration timeout = no_time_limit;
  std::stop_token stop;
  bool is_sent_once = false;
};

// How an exchange ended, whatever frames it brought.
struct Ending {
  int status = 0;  // Zero where the reply did not come, or broke off.
  Fault why;
  std::string last_event;
  std::optional<Duration> reconnection;  // Where the server has named one.

  [[nodiscard]] bool is_passing_trouble() const {
    return status == 0 || status == 429 || (status > 501 && status < 505);
  }
  // 303 answers a POST that has been carried out, and a proxy gives 408 or 499 for one that it has passed on.
  [[nodiscard]] bool is_refusal() const {
    return status >= 300 && status < 500 && status != 303 && status != 408 && status != 499;
  }
};

// Where an event stream has got to, over all its connections.
struct Bookmark {
  std::string last_event;
  Duration reconnection = usual_reconnection;

  void advance(const Ending& ending) {
    if (!ending.last_event.empty()) last_event = ending.last_event;
    reconnection = std::max(ending.reconnection.value_or(reconnection), quickest_reconnection);
  }
  [[nodiscard]] net::Pairs headers() const {
    return last_event.empty() ? net::Pairs() : net::Pairs{{"Last-Event-ID", last_event}};
  }
};

class HttpChannel final : public Channel, public std::enable_shared_from_this<HttpChannel> {
 public:
  HttpChannel(RemoteServer server, std::shared_ptr<Receiver> receiver, const Workers& workers)
      : server_(std::move(server)), receiver_(std::move(receiver)), workers_(workers) {}

  void send(Parcel parcel) override {
    Trip trip{.method = "POST",
              .headers = std::move(parcel.headers),
              .body = json::canonical(parcel.message),
              .id = parcel.id,
              .stop = std::move(parcel.hang_up),
              .is_sent_once = is_gated(text_of(member(parcel.message, "method")))};
    if (trip.id) return workers_.post([self = shared_from_this(), trip = std::move(trip)] { self->follow(trip); });
    trip.timeout = one_way_timeout;
    std::ignore = exchange(trip);
  }

  void begin_session(const std::string& version) override {
    const std::scoped_lock lock(mutex_);
    version_ = version;
    workers_.post([self = shared_from_this()] { self->listen(); });
  }

  [[nodiscard]] bool has_streams() const override { return true; }

  void close() override {
    if (!closing_.request_stop()) return;
    receiver_->on_closed("its session ended");
    const std::scoped_lock lock(mutex_);
    if (session_.empty()) return;
    workers_.post([self = shared_from_this()] {
      std::ignore = self->exchange({.method = "DELETE", .timeout = std::chrono::seconds(2)});
    });
  }

 private:
  // A legacy server may close a request's stream early, for the rest to be fetched from its last event.
  void follow(const Trip& trip) {
    Ending ending = exchange(trip);
    const bool is_expired = ending.status == 404 && is_in_session();
    Bookmark bookmark;
    bookmark.advance(ending);
    for (int failures = 0; failures < max_failed_resumptions && !bookmark.last_event.empty() && is_in_session() &&
                           pause_for(bookmark.reconnection, trip.stop);) {
      ending = exchange({.method = "GET", .headers = bookmark.headers(), .id = trip.id, .stop = trip.stop});
      ending.why.fate = Fate::lost;
      if (ending.status != 200 && !ending.is_passing_trouble()) break;
      failures = ending.status == 200 || !ending.last_event.empty() ? 0 : failures + 1;
      bookmark.advance(ending);
    }
    receiver_->on_stream_end(*trip.id, ending.why);
    if (is_expired) close();
  }

  // For what a legacy server says outside any request.
  void listen() {
    Bookmark bookmark;
    for (bool was_open = false;; was_open = true) {
      const Ending ending = exchange({.method = "GET", .headers = bookmark.headers(), .stop = closing_.get_token()});
      if (was_open && ending.status == 404) return close();
      if (ending.status >= 300 && !ending.is_passing_trouble()) return;
      bookmark.advance(ending);
      if (!pause_for(bookmark.reconnection, closing_.get_token())) return;
    }
  }

  Ending exchange(const Trip& trip) {
    if (!server_.oauth) return exchange_with(trip, "");
    // A server that answers 401 has done nothing, so the message can go again with a new token.
    for (bool is_last = false;; is_last = true) {
      const Faulty<std::string> token = tokens_.current(server_);
      if (!token) return {.why = token.error()};
      Ending ending = exchange_with(trip, *token);
      if (ending.status != 401 || is_last) return ending;
      tokens_.discard(*token);
    }
  }

  Ending exchange_with(const Trip& trip, const std::string& access_token) {
    Ending ending;
    bool is_stream = false;
    EventReader events(max_server_message_bytes);
    FrameBuffer body(max_server_message_bytes);
    const auto on_head = [&](const net::FindHeader& header) {
      is_stream = case_folded(visible(header("Content-Type").value_or(""))).starts_with("text/event-stream");
      const std::scoped_lock lock(mutex_);
      if (version_.empty()) session_ = header("Mcp-Session-Id").value_or(session_);
    };
    const auto on_body = [&](std::string_view bytes) {
      if (!is_stream) return body.append(bytes);
      for (Frame& frame : events.feed(bytes)) receiver_->on_frame(std::move(frame), trip.id);
    };
    const auto fetched = fetch({.method = trip.method,
                                .url = server_.url,
                                .headers = headers_for(trip, access_token),
                                .body = trip.body,
                                .timeout = trip.timeout,
                                .ca_file = server_.ca_file,
                                .stop = trip.stop,
                                .is_sent_once = trip.is_sent_once,
                                .on_head = on_head,
                                .on_body = on_body});
    ending.last_event = events.last_id();
    ending.reconnection = events.retry();
    if (!fetched) {
      const Fate fate = fetched.error().trouble == net::Trouble::other ? Fate::lost : Fate::not_sent;
      ending.why = unanswered(fate, visible(fetched.error().detail)).error();
      return ending;
    }
    ending.status = fetched->status;
    ending.why = unanswered(ending.is_refusal() ? Fate::not_sent : Fate::lost, explain(ending.status)).error();
    // An error in resuming a stream says nothing of how its call ended.
    const bool is_about_the_link = ending.status == 401 || (ending.status == 404 && is_in_session()) ||
                                   (ending.status != 200 && trip.method == "GET");
    if (auto frame = body.take(); frame && trip.id && !is_about_the_link && (*frame || ending.status == 200)) {
      if (ending.status == 200 || (**frame)["jsonrpc"] == "2.0") receiver_->on_frame(*std::move(frame), trip.id);
    }
    return ending;
  }

  // A fetcher keeps its connections, and the TLS sessions and authorities that make a new one cheap.
  std::expected<net::Fetched, net::FetchError> fetch(const net::Outbound& outbound) {
    std::unique_lock lock(mutex_);
    if (spare_.empty()) spare_.emplace_back();
    net::Fetcher fetcher = std::move(spare_.back());
    spare_.pop_back();
    lock.unlock();
    auto fetched = fetcher.fetch(outbound);
    lock.lock();
    if (spare_.size() < max_spare_fetchers) spare_.push_back(std::move(fetcher));
    return fetched;
  }

  static std::string explain(int status) {
    if (status == 401 || status == 403) return fmt::format("it refused the gateway's credentials (HTTP {})", status);
    if (status / 100 == 3) return fmt::format("it redirects (HTTP {}), and redirects are not followed", status);
    return fmt::format("its reply (HTTP {}) held no answer", status);
  }

  // Nothing here comes from the client's own headers.
  net::Pairs headers_for(const Trip& trip, const std::string& access_token) {
    net::Pairs headers = server_.headers;
    headers.insert(headers.end(), trip.headers.begin(), trip.headers.end());
    headers.emplace_back("Accept", trip.method == "GET" ? "text/event-stream" : "application/json, text/event-stream");
    if (trip.method == "POST") headers.emplace_back("Content-Type", "application/json");
    if (!access_token.empty()) headers.emplace_back("Authorization", "Bearer " + access_token);
    const std::scoped_lock lock(mutex_);
    if (version_.empty()) return headers;
    headers.emplace_back("MCP-Protocol-Version", version_);
    if (!session_.empty()) headers.emplace_back("Mcp-Session-Id", session_);
    return headers;
  }

  bool is_in_session() {
    const std::scoped_lock lock(mutex_);
    return !version_.empty();
  }

  RemoteServer server_;
  std::shared_ptr<Receiver> receiver_;
  Workers workers_;
  AccessTokens tokens_;
  std::stop_source closing_;
  std::mutex mutex_;
  std::vector<net::Fetcher> spare_;
  std::string session_;
  std::string version_;
};

}  // namespace

Faulty<std::shared_ptr<Channel>> open_channel(const RemoteServer& server, std::shared_ptr<Receiver> receiver,
                                              const Workers& workers) {
  return std::make_shared<HttpChannel>(server, std::move(receiver), workers);
}

}  // namespace sayso::mcp
