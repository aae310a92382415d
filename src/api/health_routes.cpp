// What an orchestrator and a monitor ask of a node.
#include "api/call.hpp"
#include "api/metrics.hpp"
#include "audit/checkpoint.hpp"
#include "gate/keys.hpp"

namespace sayso::api {
namespace {

// It never asks the store: restarting a node would not mend that.
Result<> say_alive(Call& call) {
  call.reply({{"status", "alive"}});
  return {};
}

Result<> say_ready(Call& call) {
  const std::array own_keys{audit::receipt_key_text(call.services.receipt_key),
                            audit::verifier_key(call.services.audit_key)};
  return call.answer(gate::Access::read, [own_keys](gate::Work& work) -> Result<json::Object> {
    for (const std::string& text : own_keys) SAYSO_TRY(gate::check_not_revoked(*work.config, text));
    return json::Object{{"status", "ready"}};
  });
}

// The node's own counters matter most while the store is down.
Result<> show_metrics(Call& call) {
  using Reading = std::pair<store::Gauges, Instant>;
  call.attempt(
      gate::Access::read,
      [](gate::Work& work) -> Result<Reading> { return Reading(store::read_gauges(work.transaction), work.now); },
      [](Call& scraper, Result<Reading> read) {
        if (!read && read.error().code != Code::unavailable) return scraper.refuse(std::move(read).error());
        scraper.respond({.content_type = "text/plain; version=0.0.4; charset=utf-8",
                         .body = read ? scraper.services.metrics->render(read->first, read->second)
                                      : scraper.services.metrics->render(std::nullopt, {})});
      });
  return {};
}

}  // namespace

std::span<const Route> health_routes() {
  static const std::vector<Route> routes{
      {"GET", "/livez", "alive", Audience::anyone, say_alive, {}},
      {"GET", "/readyz", "ready", Audience::anyone, say_ready, {}},
      {"GET", "/metrics", "metrics", Audience::monitor, show_metrics, {}},
  };
  return routes;
}

}  // namespace sayso::api
