#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/result.hpp"

namespace sayso::api {

class Call;

// Who may use a route. The operator counts as a person with the role admin.
enum class Audience { anyone, any_token, agent, person, monitor, auditor, admin };

struct Route {
  std::string_view method;
  std::string_view path;  // A segment "{}" matches any one, which the handler gets as `subject`.
  std::string_view operation;
  Audience audience;
  // Returns an error, or else sees to it that the call is answered.
  Result<> (*handler)(Call&);
  std::vector<std::string_view> query;  // The parameters that it takes.
};

// Those of every group below, in the order in which they are tried.
[[nodiscard]] std::span<const Route> all_routes();

[[nodiscard]] std::span<const Route> request_routes();
[[nodiscard]] std::span<const Route> admin_routes();
[[nodiscard]] std::span<const Route> health_routes();
[[nodiscard]] std::span<const Route> audit_routes();
[[nodiscard]] std::span<const Route> inbox_routes();
[[nodiscard]] std::span<const Route> page_routes();
[[nodiscard]] std::span<const Route> sign_in_routes();
[[nodiscard]] std::span<const Route> passkey_routes();
[[nodiscard]] std::span<const Route> notify_routes();
[[nodiscard]] std::span<const Route> pin_routes();
[[nodiscard]] std::span<const Route> history_routes();
[[nodiscard]] std::span<const Route> grant_routes();
[[nodiscard]] std::span<const Route> screening_routes();
[[nodiscard]] std::span<const Route> agent_routes();
[[nodiscard]] std::span<const Route> authzen_routes();

}  // namespace sayso::api
