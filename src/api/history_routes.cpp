// What can be learnt from past calls, and whether the policy is only watching.
#include <fmt/format.h>

#include <charconv>

#include "advice/tally.hpp"
#include "api/params.hpp"
#include "gate/past.hpp"
#include "policy/shadow.hpp"

namespace sayso::api {
namespace {

std::string cursor_of(const gate::Bookmark& bookmark) {
  return fmt::format("{}-{}", bookmark.input, bookmark.request.value_or(""));
}

Result<gate::Bookmark> bookmark_param(const Call& call) {
  const std::optional<std::string> cursor = call.param("cursor");
  gate::Bookmark bookmark;
  if (!cursor) return bookmark;
  const char* end = cursor->data() + cursor->size();
  const auto [rest, problem] = std::from_chars(cursor->data(), end, bookmark.input);
  const std::string_view request(rest, end);
  if (problem != std::errc{} || !request.starts_with('-') ||
      request.find_first_not_of("0123456789abcdef", 1) != std::string_view::npos) {
    return invalid(fmt::format("\"cursor\" cannot be {}", in_quotes(*cursor)),
                   "pass on the \"next\" of the page before");
  }
  bookmark.request = request.substr(1);
  return bookmark;
}

Result<> read_history(Call& call) {
  const std::optional<Instant> since = SAYSO_TRY(time_param(call, "since"));
  gate::Bookmark after = SAYSO_TRY(bookmark_param(call));
  return call.answer(
      gate::Access::read,
      [since, after = std::move(after)](gate::Work& work) { return gate::read_past(work, since, after); },
      [](const Call&, const gate::Stretch& stretch) {
        json::Array entries;
        for (const advice::Entry& entry : stretch.entries) entries.emplace_back(advice::entry_json(entry));
        json::Object shown{{"next", stretch.next ? json::Value(cursor_of(*stretch.next)) : nullptr}};
        shown.set("entries", std::move(entries));
        return shown;
      });
}

struct Count {
  std::optional<Instant> since;
  std::size_t at_most;
  advice::Tally tally;
};

// Each stretch is a transaction of its own, and between two the thread serves its other connections.
void count_from(Call& call, std::shared_ptr<Count> count, gate::Bookmark before) {
  const std::optional<Instant> since = count->since;
  call.run(
      gate::Access::read,
      [since, before = std::move(before)](gate::Work& work) { return gate::read_latest_calls(work, since, before); },
      [count = std::move(count)](Call& counter, const gate::Stretch& stretch) {
        std::optional<Instant> cut_at;
        for (const advice::Entry& entry : stretch.entries) {
          const auto& past = std::get<advice::PastCall>(entry);
          if (count->tally.calls() == count->at_most) {
            cut_at = past.at;
            break;
          }
          count->tally.add(past);
        }
        if (stretch.next && !cut_at) return count_from(counter, count, *stretch.next);
        json::Object shown = count->tally.to_json();
        const std::optional<Instant> start = cut_at ? cut_at : count->since;
        shown.merge({{"complete", !cut_at}, {"since", start ? json::Value(format_instant(*start)) : nullptr}});
        counter.reply(shown);
      });
}

Result<> read_stats(Call& call) {
  constexpr std::int64_t max_calls = 250'000;
  const std::optional<Instant> since = SAYSO_TRY(time_param(call, "since"));
  const auto at_most = static_cast<std::size_t>(SAYSO_TRY(call.integer_param("limit", 1, max_calls, max_calls)));
  count_from(call, std::make_shared<Count>(Count{since, at_most, {}}), {});
  return {};
}

Result<> read_shadow(Call& call) {
  return call.answer(gate::Access::read, [](gate::Work& work) -> Result<json::Object> {
    const policy::Policy& policy = work.config->policy();
    return json::Object{{"policy", policy.shadow},
                        {"rules", policy::shadow_rules(policy)},
                        {"warning", policy::shadow_warning(policy)}};
  });
}

}  // namespace

std::span<const Route> history_routes() {
  static const std::vector<Route> routes{
      {"GET", "/v1/history", "history", Audience::auditor, read_history, {"since", "cursor"}},
      {"GET", "/v1/stats", "stats", Audience::auditor, read_stats, {"since", "limit"}},
      {"GET", "/v1/shadow", "shadow", Audience::person, read_shadow, {}},
  };
  return routes;
}

}  // namespace sayso::api
