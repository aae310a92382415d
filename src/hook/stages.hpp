// What the hook does at each stage of a call, in no host's words.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/agent.hpp"
#include "hook/dialect.hpp"
#include "hook/screening.hpp"
#include "hook/settings.hpp"

namespace sayso::hook {

// How a refusal begins. A host takes only words, so `sayso doctor` has nothing else to go by.
inline constexpr std::string_view denied_opening = "Sayso denied this call";
inline constexpr std::string_view held_opening = "Sayso is holding this call";

[[nodiscard]] Result<Response> at_prompt(const client::Agent& agent, const Dialect& dialect, const Event& event,
                                         const IfCutShort& if_cut_short);
// Only a receipt makes the ruling anything but a denial.
[[nodiscard]] Result<Response> before_call(const client::Agent& agent, const Dialect& dialect, const Event& event,
                                           const Options& options,
                                           const std::function<void(std::string_view)>& show_progress);
[[nodiscard]] Response at_permission(const Event& event);
[[nodiscard]] Result<Response> after_call(const client::Agent& agent, const Dialect& dialect, const Event& event,
                                          const json::Value& message, const IfCutShort& if_cut_short);

// The reason for blocking a call because of a failure.
[[nodiscard]] std::string could_not_check(const Error& error);
// The warning for an outcome that the gate did not get.
[[nodiscard]] std::string could_not_record(const Error& error);

}  // namespace sayso::hook
