#include "mcp/http_front.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "json/canonical.hpp"
#include "mcp/http_outlet.hpp"
#include "net/fetch.hpp"

namespace sayso::mcp {
namespace {

// Each may have a process for every server.
constexpr std::size_t max_clients_per_agent = 64;
constexpr Duration idle_client_life = std::chrono::minutes(30);

void reply_later(const std::shared_ptr<net::Exchange>& exchange, net::Response response) {
  exchange->post([exchange, response = std::move(response)]() mutable { exchange->respond(std::move(response)); });
}

net::Response error_response(int status, json::Value id, Fault why) {
  return {.status = status,
          .content_type = "application/json",
          .body = json::canonical(response_message(std::move(id), std::unexpected(std::move(why))))};
}

// A web page must not reach the gateway, even by a name that it has pointed at this machine.
Result<> check_address(const net::Exchange& exchange, const Options& options) {
  const std::string_view host = exchange.header("Host");
  const std::string_view origin = exchange.header("Origin");
  const bool is_own_page = is_loopback_authority(host) && origin.ends_with(fmt::format("://{}", host));
  if ((!origin.empty() && !is_own_page) || (options.allows_anonymous && !is_loopback_authority(host))) {
    return fail(Code::forbidden, "the request comes from a web page, or names another host", "use an MCP client");
  }
  const std::string_view path = exchange.target().substr(0, exchange.target().find('?'));
  if (path != "/mcp" && path != "/mcp/" && path != "/") return fail(Code::not_found, "no such path", "use /mcp");
  return {};
}

Faulty<ClientProfile> check_modern_request(const net::Exchange& exchange, const json::Value& request) {
  const json::Object& params = members_of(request["params"]);
  Faulty<ClientProfile> client = read_envelope(params);
  if (!client && client.error().code == codes::invalid_params) return client;
  net::Pairs mirrors = mirrors_of_request(text_of(request["method"]), params);
  mirrors.emplace_back("MCP-Protocol-Version", text_of(member(params, "_meta")[keys::version]));
  SAYSO_TRY(check_mirrors(mirrors, [&](std::string_view name) { return exchange.header(name); }));
  return client;
}

}  // namespace

bool is_loopback_authority(std::string_view authority) {
  const std::size_t host_end = authority.starts_with('[') ? authority.find(']') + 1 : authority.find(':');
  return net::is_loopback_host(std::string(authority.substr(0, host_end)));
}

net::Response HttpFront::refusal(const Error& error) {
  static const std::map<Code, int> statuses{{Code::unauthenticated, 401}, {Code::forbidden, 403},
                                            {Code::not_found, 404},       {Code::method_not_allowed, 405},
                                            {Code::too_large, 413},       {Code::too_many_requests, 429},
                                            {Code::unavailable, 503}};
  const int status = statuses.contains(error.code) ? statuses.at(error.code) : 400;
  net::Response response = error_response(
      status, {}, {.code = status == 503 ? codes::internal_error : codes::invalid_request, .message = error.message()});
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", R"(Bearer realm="sayso")");
  if (status == 405) response.headers.emplace_back("Allow", "POST");
  return response;
}

void HttpFront::handle(std::shared_ptr<net::Exchange> exchange) {
  if (const Result<> checked = check_address(*exchange, commons_->options); !checked) {
    return exchange->respond(refusal(checked.error()));
  }
  commons_->workers.post([self = shared_from_this(), exchange = std::move(exchange)] {
    if (const Result<> served = self->serve(exchange); !served) reply_later(exchange, refusal(served.error()));
  });
}

Result<std::shared_ptr<HttpFront::Caller>> HttpFront::authenticate(const net::Exchange& exchange) {
  const std::string_view offered = exchange.header("Authorization");
  client::Endpoint gate = commons_->options.gate;
  if (const auto bearer = net::bearer_token(offered)) {
    gate.token = *bearer;
  } else if (!offered.empty() || !commons_->options.allows_anonymous) {
    return fail(Code::unauthenticated, "the request has no bearer token", "send an agent's token in Authorization");
  }

  const Digest token = Digest::of(gate.token);
  std::unique_lock lock(mutex_);
  const auto known = callers_.find(token);
  const std::shared_ptr<Caller> caller =
      known != callers_.end() ? known->second : std::make_shared<Caller>(Caller{std::make_shared<Identity>(gate), {}});
  lock.unlock();
  std::ignore = SAYSO_TRY(caller->identity->verify());
  lock.lock();
  return callers_.emplace(token, caller).first->second;
}

Result<> HttpFront::serve(const Exchange& exchange) {
  const std::shared_ptr<Caller> caller = SAYSO_TRY(authenticate(*exchange));
  if (exchange->method() == "POST") {
    const auto on_body = [self = shared_from_this(), exchange, caller](Result<std::string> body) {
      if (!body) return exchange->respond(refusal(body.error()));
      self->commons_->workers.post([self, exchange, caller, text = *std::move(body)] {
        const Result<> served = self->serve_post(exchange, *caller, text);
        if (!served) reply_later(exchange, refusal(served.error()));
      });
    };
    exchange->post([exchange, on_body] { exchange->read_body(on_body); });
    return {};
  }

  const std::string session(exchange->header("Mcp-Session-Id"));
  if (session.empty() || (exchange->method() != "GET" && exchange->method() != "DELETE")) {
    return fail(Code::method_not_allowed, "outside a session there is only POST", "use that");
  }
  const std::shared_ptr<Peer> peer = SAYSO_TRY(peer_in_session(*caller, *exchange));
  if (exchange->method() == "GET") {
    const auto stream = HttpOutlet::open(exchange, Era::legacy);
    stream->begin_stream();
    peer->set_stream(stream);
    return {};
  }
  std::unique_lock lock(mutex_);
  caller->peers.erase({Era::legacy, session});
  lock.unlock();
  peer->leave();
  reply_later(exchange, {});
  return {};
}

Result<> HttpFront::serve_post(const Exchange& exchange, Caller& caller, const std::string& body) {
  Frame frame = parse_frame(body);
  if (!frame) {
    reply_later(exchange, error_response(400, frame.error().id, frame.error().fault));
    return {};
  }
  const json::Value& message = *frame;
  const std::string_view version = exchange->header("MCP-Protocol-Version");
  const bool is_handshake = message["method"] == "initialize";
  const bool is_modern =
      has_envelope(members_of(message["params"])) || (!version.empty() && !is_legacy_version(version) && !is_handshake);

  std::shared_ptr<Peer> peer;
  net::Pairs headers;
  if (is_modern && message["id"].is_null() && version == modern_version && message.if_object()) {
    // Request ids mean nothing between one modern request and the next, so a notification has nothing to refer to.
    reply_later(exchange, {.status = 202});
    return {};
  }
  if (is_modern) {
    const Faulty<ClientProfile> client = check_modern_request(*exchange, message);
    if (!client) {
      reply_later(exchange, error_response(400, message["id"], client.error()));
      return {};
    }
    peer = SAYSO_TRY(peer_named(caller, Era::modern, client->name()));
  } else if (is_handshake) {
    const std::string& session = headers.emplace_back("Mcp-Session-Id", to_hex(random_bytes(16))).second;
    peer = SAYSO_TRY(peer_named(caller, Era::legacy, session));
  } else {
    peer = SAYSO_TRY(peer_in_session(caller, *exchange));
  }
  peer->receive(std::move(frame), HttpOutlet::open(exchange, is_modern ? Era::modern : Era::legacy, headers));
  return {};
}

Result<std::shared_ptr<Peer>> HttpFront::peer_named(Caller& caller, Era era, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (is_retired_) return fail(Code::unavailable, "the gateway is stopping", "try again shortly");
  if (const auto known = caller.peers.find({era, name}); known != caller.peers.end()) return known->second;
  if (caller.peers.size() == max_clients_per_agent) {
    const auto idlest =
        std::ranges::max_element(caller.peers, {}, [](const auto& entry) { return entry.second->idle_for(); });
    if (idlest->second->idle_for() == Duration::zero()) {
      return fail(Code::too_many_requests, fmt::format("this agent already has {} busy clients", max_clients_per_agent),
                  "close some");
    }
    caller.peers.erase(idlest);
  }
  return caller.peers[{era, name}] = Peer::make(commons_, caller.identity);
}

Result<std::shared_ptr<Peer>> HttpFront::peer_in_session(const Caller& caller, const net::Exchange& exchange) {
  const std::string session(exchange.header("Mcp-Session-Id"));
  if (session.empty()) return invalid("the request has no Mcp-Session-Id", "send `initialize` first");
  const std::scoped_lock lock(mutex_);
  const auto known = caller.peers.find({Era::legacy, session});
  if (known != caller.peers.end()) return known->second;
  return fail(Code::not_found, "the session has ended", "send `initialize` again");
}

void HttpFront::tend() {
  if (is_being_tended_.exchange(true)) return;
  commons_->workers.post([self = shared_from_this()] {
    std::unique_lock lock(self->mutex_);
    const auto callers = self->callers_;
    lock.unlock();
    for (const auto& [token, caller] : callers) self->tend_caller(token, *caller);
    self->is_being_tended_ = false;
  });
}

void HttpFront::tend_caller(const Digest& token, Caller& caller) {
  std::unique_lock lock(mutex_);
  std::erase_if(caller.peers, [](const auto& entry) { return entry.second->idle_for() > idle_client_life; });
  const auto peers = caller.peers;
  lock.unlock();
  if (peers.empty()) return;

  const Result<std::string> verified = caller.identity->verify();
  const bool is_dead = !verified && verified.error().code == Code::unauthenticated;
  for (const auto& [key, peer] : peers) is_dead ? peer->leave() : peer->tend();
  lock.lock();
  if (is_dead) callers_.erase(token);
}

std::vector<std::shared_ptr<Peer>> HttpFront::retire() {
  const std::scoped_lock lock(mutex_);
  is_retired_ = true;
  std::vector<std::shared_ptr<Peer>> all;
  for (const auto& [token, caller] : callers_) {
    for (auto& [key, peer] : std::exchange(caller->peers, {})) all.push_back(std::move(peer));
  }
  return all;
}

}  // namespace sayso::mcp
