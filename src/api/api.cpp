#include "api/api.hpp"

#include <fmt/format.h>

#include "api/call.hpp"

namespace sayso::api {
namespace {

// The segment that stands for "{}", or an empty one, where the path matches.
std::optional<std::string_view> match(std::string_view pattern, const std::vector<std::string>& segments) {
  if (pattern == "/") pattern = "";
  std::string_view subject;
  for (const std::string& segment : segments) {
    if (pattern.empty()) return std::nullopt;
    const std::string_view expected = pattern.substr(1, pattern.find('/', 1) - 1);
    pattern.remove_prefix(expected.size() + 1);
    if (expected == "{}") {
      subject = segment;
    } else if (expected != segment) {
      return std::nullopt;
    }
  }
  return pattern.empty() ? std::optional(subject) : std::nullopt;
}

Result<> dispatch(Call& call, const std::optional<gate::Caller>& caller) {
  net::Target target = SAYSO_TRY(net::parse_target(call.exchange->target()));
  const std::string_view method = call.exchange->method() == "HEAD" ? "GET" : call.exchange->method();
  std::vector<std::string_view> other_methods;
  for (const Route& route : all_routes()) {
    const auto subject = match(route.path, target.segments);
    if (!subject) continue;
    if (route.method == method) {
      if (route.operation == "page") target.query.clear();  // A page's query is for its script.
      call.begin(route, std::string(*subject), std::move(target.query), caller);
      return {};
    }
    other_methods.push_back(route.method);
  }
  if (other_methods.empty())
    return fail(Code::not_found, "there is no such route", "see /openapi.json for those there are");
  const std::string allowed = fmt::format("{}", fmt::join(other_methods, ", "));
  auto refusal =
      fail(Code::method_not_allowed, fmt::format("this route does not take {}", in_quotes(method)), "use " + allowed);
  refusal.error().fields.emplace("allow", allowed);
  return refusal;
}

}  // namespace

std::span<const Route> all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const auto group : {request_routes(), admin_routes(), health_routes(), audit_routes(), inbox_routes(),
                             sign_in_routes(), passkey_routes(), notify_routes(), pin_routes(), history_routes(),
                             grant_routes(), agent_routes(), authzen_routes(), screening_routes(), page_routes()}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    return all;
  }();
  return routes;
}

void handle(const Services& services, std::shared_ptr<net::Exchange> exchange,
            const std::optional<gate::Caller>& caller) {
  const auto call = std::make_shared<Call>(services, std::move(exchange));
  if (auto routed = dispatch(*call, caller); !routed) call->refuse(std::move(routed).error());
}

}  // namespace sayso::api
