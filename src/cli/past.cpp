#include "cli/past.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "cli/policy_source.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"

namespace sayso::cli {

Result<> walk_history(const Console& console, const Client& client, const Setting& since, std::string_view doing,
                      const std::function<Result<>(const advice::Entry&)>& visit) {
  // A terminal has one line that is written over. A log gets a line now and then.
  constexpr std::size_t calls_per_update = 100;
  constexpr std::size_t calls_per_line = 10'000;
  std::size_t calls = 0;
  const auto take = [&](const json::Value& document) -> Result<client::Walk> {
    const advice::Entry entry = SAYSO_TRY(advice::read_entry(document));
    SAYSO_TRY(visit(entry));
    const auto* call = std::get_if<advice::PastCall>(&entry);
    if (call == nullptr || ++calls % calls_per_update != 0) return client::Walk::go_on;
    const std::string progress = fmt::format("{} {} calls, to {:.10}", doing, calls, format_instant(call->at));
    Console::show_progress(progress);
    if (!Console::errors_are_terminal() && calls % calls_per_line == 0) console.remark(progress);
    return client::Walk::go_on;
  };
  const Result<> walked = client.walk("/v1/history", {{"since", since}}, "entries", take);
  Console::show_progress("");
  return walked;
}

Result<policy::Policy> chosen_policy(const Client& client, const Setting& file) {
  if (file) return SAYSO_TRY(PolicySource::read(*file)).loaded();
  const PolicySource source{
      {.name = "the policy in force", .text = plain(SAYSO_TRY(client.get("/v1/policy"))["text"])}};
  return source.located(policy::compile(source.text));
}

Result<> warn_of_shadow(const Console& console, const Client& client) {
  if (console.wants_json()) return {};
  const json::Value shadow = SAYSO_TRY(client.get("/v1/shadow"));
  if (!shadow["warning"].is_null()) console.remark(Line(plain(shadow["warning"]), Style::warning));
  return {};
}

}  // namespace sayso::cli
