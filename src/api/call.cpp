#include "api/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/sign_in_browser.hpp"
#include "api/traceparent.hpp"
#include "base/ascii.hpp"
#include "gate/requests.hpp"
#include "identity/tokens.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"

namespace sayso::api {
namespace {

using approval::Kind;
using approval::Principal;

Result<> check_audience(Audience audience, const Principal& who) {
  const bool is_agent = who.kind == Kind::agent;
  if (audience == Audience::any_token || (audience == Audience::agent && is_agent)) return {};
  if (audience == Audience::agent) {
    return fail(Code::forbidden, "this is a person's token, and only an agent proposes, claims and reports",
                "use a token from `sayso agent add`");
  }
  if (is_agent) {
    return fail(Code::forbidden, "this is an agent's token, and only a person may do that",
                "use a token from `sayso person add`");
  }
  if (audience == Audience::monitor && !who.has_role("monitor") && !who.sees_everything()) {
    return fail(Code::forbidden, fmt::format("{} lacks the role monitor", in_quotes(who.name)),
                "use a token from `sayso person add prometheus --role monitor`");
  }
  if ((audience == Audience::admin && !who.is_admin()) || (audience == Audience::auditor && !who.sees_everything())) {
    return fail(Code::forbidden,
                fmt::format("{} lacks the role admin{}", in_quotes(who.name),
                            audience == Audience::auditor ? " or auditor" : ""),
                "ask somebody who has it");
  }
  return {};
}

Result<> check_query(const net::Pairs& query, const std::vector<std::string_view>& known) {
  for (const auto& [name, value] : query) {
    if (std::ranges::count(known, name) == 0) {
      return invalid(fmt::format("the query parameter {} is unknown", in_quotes(name)), suggest(name, known));
    }
    if (std::ranges::count(query, name, &net::Pairs::value_type::first) > 1) {
      return invalid(fmt::format("the query parameter {} appears twice", in_quotes(name)), "keep one");
    }
  }
  return {};
}

// Strangers may call these routes, so each call's body is small, and known to be so before it is read.
Result<> check_sign_in_call(const Call& call, std::string_view method) {
  constexpr std::size_t max_length_digits = 4;
  SAYSO_TRY(check_host(call));
  if (method == "GET") return {};
  SAYSO_TRY(check_origin(call));
  if (call.exchange->header("Content-Length").size() <= max_length_digits &&
      call.exchange->header("Transfer-Encoding").empty())
    return {};
  return fail(Code::too_large, "a sign-in takes a body of under 10,000 bytes", "send less, with a Content-Length");
}

}  // namespace

void Call::begin(const Route& route, std::string subject, net::Pairs query, std::optional<gate::Caller> caller) {
  route_ = &route;
  subject_ = std::move(subject);
  query_ = std::move(query);
  if (route.audience == Audience::anyone) return admit_anyone();
  if (!caller) {
    auto identified = identify();
    if (!identified) return refuse(std::move(identified).error());
    caller = *std::move(identified);
  }
  caller_ = caller;
  caller_->traceparent = parse_traceparent(exchange->header("traceparent"));
  // What is recalled may be stale, but roles never change under a token or a cookie, and each use case checks that it
  // still lives.
  if (auto recalled = services.gate.recall(*caller)) return admit(std::move(recalled));
  run(
      gate::Access::read,
      [cookie = cookie()](gate::Work& work) -> Result<std::shared_ptr<const Principal>> {
        if (cookie) gate::keep_session_alive(work, *cookie);
        return std::shared_ptr<const Principal>(work.config, &work.caller);
      },
      [](Call& call, std::shared_ptr<const Principal> who) { call.admit(std::move(who)); });
}

// They run together once this thread has taken up the other calls that are ready. So the busier it is, the more share a
// snapshot, and that is still taken after each of them arrived.
gate::Gate::Reads& Call::reads_of_this_turn() {
  struct Turn {
    gate::Gate& gate;
    gate::Gate::Reads reads;
  };
  thread_local std::weak_ptr<Turn> current;
  if (const auto turn = current.lock(); turn && &turn->gate == &services.gate) return turn->reads;
  const auto turn = std::make_shared<Turn>(services.gate);
  current = turn;
  exchange->post([turn] {
    current.reset();
    turn->gate.run(std::move(turn->reads));
  });
  return turn->reads;
}

void Call::admit_anyone() {
  caller_ = gate::Caller::system();
  const bool is_page_load =
      services.sign_in && route_->method == "GET" && exchange->header("Accept").contains("text/html");
  if (is_page_load && services.sign_in->site.is_alias(exchange->header("Host"))) {
    return respond(
        {.status = 307, .headers = {{"Location", services.sign_in->site.origin() + std::string(exchange->target())}}});
  }
  Result<> admitted;
  if (is_page_load) admitted = check_host(*this);
  if (route_->path.starts_with("/v1/session")) admitted = check_sign_in_call(*this, route_->method);
  if (!admitted) return refuse(std::move(admitted).error());
  read_body();
}

Result<gate::Caller> Call::identify() {
  const auto token = identity::bearer_of(exchange->header("Authorization"));
  if (token) return gate::Caller::with_token(*token);
  const auto cookie = session_cookie(*this);
  if (!cookie) return std::unexpected(token.error());
  SAYSO_TRY(check_cookie_call(*this, *cookie));
  via_ = "inbox";
  return gate::Caller::with_cookie(Digest::of(*cookie));
}

void Call::admit(std::shared_ptr<const Principal> principal) {
  principal_ = std::move(principal);
  if (auto allowed = check_audience(route_->audience, *principal_); !allowed) return refuse(std::move(allowed).error());
  if (auto known = check_query(query_, route_->query); !known) return refuse(std::move(known).error());
  read_body();
}

void Call::read_body() {
  const auto dispatch = [self = shared_from_this()](Result<std::string> body) {
    if (!body) return self->refuse(std::move(body).error());
    self->body_ = *std::move(body);
    if (auto started = self->route_->handler(*self); !started) self->refuse(std::move(started).error());
  };
  if (route_->method == "GET") return dispatch({});
  exchange->read_body(dispatch);
}

Result<json::Fields> Call::fields(const std::vector<std::string_view>& known) {
  const std::string text = take_body();
  return json::Fields::of(text.empty() ? json::Object() : SAYSO_TRY(json::parse(text)), "the body", known);
}

std::optional<std::string> Call::param(std::string_view name) const {
  const auto found = std::ranges::find(query_, name, &net::Pairs::value_type::first);
  return found != query_.end() ? std::optional(found->second) : std::nullopt;
}

Result<std::int64_t> Call::integer_param(std::string_view name, std::int64_t low, std::int64_t high,
                                         std::optional<std::int64_t> fallback) const {
  const auto given = param(name);
  if (!given && fallback) return *fallback;
  const std::string text = given.value_or("");
  if (const auto number = parse_integer<std::int64_t>(text); number && low <= number && number <= high) return *number;
  return invalid(fmt::format("the query parameter \"{}\" is {}", name, given ? in_quotes(text) : "missing"),
                 fmt::format("give a whole number from {} to {}", low, high));
}

void Call::reply(const json::Object& body) { reply_json(json::canonical(body)); }

void Call::reply_json(std::string text) {
  send({.content_type = "application/json", .body = std::move(text)}, nullptr);
}

void Call::refuse(Error error) {
  // Trying to act beyond one's kind or role, as when an agent votes, belongs in the audit log. Strangers are not
  // logged, or they could fill it.
  if (error.code != Code::forbidden || !principal_ || route_->method == "GET") return send(problem(error), &error);
  run(
      gate::Access::write,
      [error = std::move(error), operation = route_->operation, id = subject_](gate::Work& work) -> Result<Error> {
        SAYSO_TRY(gate::log_refusal(work, operation, error.code, id));
        return error;
      },
      [](Call& call, const Error& logged) { call.send(problem(logged), &logged); });
}

void Call::send(net::Response response, const Error* error) {
  if (services.observe) {
    services.observe({.operation = route_ != nullptr ? route_->operation : "unknown",
                      .status = response.status,
                      .error = error,
                      .caller = principal_ ? std::string_view(principal_->name) : "",
                      .took = std::chrono::steady_clock::now() - began_});
  }
  // AuthZEN has its refusals carry the caller's id too.
  if (route_ != nullptr && route_->path.starts_with("/access/")) {
    if (const auto id = exchange->header("X-Request-ID"); !id.empty())
      response.headers.emplace_back("X-Request-ID", id);
  }
  exchange->respond(std::move(response));
}

}  // namespace sayso::api
