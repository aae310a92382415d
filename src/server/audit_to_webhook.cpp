#include <fmt/format.h>

#include "audit/checkpoint.hpp"
#include "base/clock.hpp"
#include "files/files.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "net/fetch.hpp"
#include "notify/webhook.hpp"
#include "server/audit_batch.hpp"
#include "server/audit_stream.hpp"
#include "settings/settings.hpp"
#include "store/log.hpp"
#include "store/notes.hpp"

namespace sayso::server {
namespace {

constexpr Duration webhook_timeout = std::chrono::seconds(10);
constexpr Duration webhook_lease = webhook_timeout * 3;

class WebhookStream {
 public:
  WebhookStream(gate::Gate& gate, const SigningKey& key, notify::Channel channel)
      : gate_(gate), key_(key), channel_(std::move(channel)) {}

  Result<bool> operator()(const std::stop_token& stop) {
    const auto system = gate::Caller::system();
    const Batch batch = SAYSO_TRY(gate_.run(gate::Access::read, system, [](gate::Work& work) -> Result<Batch> {
      const Position position = read_position(work);
      if (work.now < position.leased_until || position.next >= store::count_leaves(work.transaction) ||
          !work.can_write()) {
        return Batch();
      }
      save_position(work, {position.next, work.now + webhook_lease});
      return batch_from(work, position.next);
    }));
    if (batch.entries.empty()) return false;
    const Result<> sent = send(batch, stop);
    SAYSO_TRY(gate_.run(gate::Access::write, system, [&](gate::Work& work) -> Result<> {
      if (read_position(work).next == batch.start) save_position(work, {sent ? batch.end() : batch.start, {}});
      return {};
    }));
    SAYSO_TRY(sent);
    return batch.is_short_of_head;
  }

 private:
  struct Position {
    std::uint64_t next = 0;
    Instant leased_until;
  };

  static Position read_position(gate::Work& work) {
    work.lock("audit_webhook", "");
    const auto note = store::read_note(work.transaction, store::Note::audit_webhook);
    const json::Array parts = json::parse(note.value_or("[0,0]")).value().as_array();
    return {static_cast<std::uint64_t>(parts.at(0).as_int64()), from_millis(parts.at(1).as_int64())};
  }

  static void save_position(gate::Work& work, const Position& position) {
    store::set_note(work.transaction, store::Note::audit_webhook,
                    json::canonical(json::Array{position.next, to_millis(position.leased_until)}));
  }

  Result<> send(const Batch& batch, const std::stop_token& stop) {
    const Instant now = wall_clock();
    const json::Object data{{"checkpoint", audit::sign_checkpoint(key_, batch.end(), batch.root)},
                            {"entries", batch.entries},
                            {"start", batch.start}};
    const std::string body =
        json::canonical(json::Object{{"data", data}, {"timestamp", format_instant(now)}, {"type", "audit.entries"}});
    const std::string id = fmt::format("{}_{}", batch.start, to_hex(bytes_of(batch.root).substr(0, 8)));
    net::Pairs headers = notify::webhook_headers(channel_, id, body, now);
    headers.emplace_back("Content-Type", "application/json");
    const auto reply = fetcher_.fetch({.method = "POST",
                                       .url = channel_.url,
                                       .headers = headers,
                                       .body = body,
                                       .timeout = webhook_timeout,
                                       .stop = stop});
    if (reply && reply->status / 100 == 2) return {};
    return fail(Code::unavailable,
                reply ? fmt::format("the audit webhook answered {}", reply->status)
                      : "the audit webhook cannot be reached: " + reply.error().detail,
                "nothing is lost, and it is tried again");
  }

  gate::Gate& gate_;
  SigningKey key_;
  notify::Channel channel_;
  net::Fetcher fetcher_;
};

}  // namespace

Result<ChoreStep> stream_to_webhook(gate::Gate& gate, const SigningKey& key, std::string url,
                                    const std::filesystem::path& secret_file) {
  const auto of_flag = [](std::string_view flag, Error error) {
    return invalid(fmt::format("{}: {}", flag, error.cause), std::move(error.remedy));
  };
  if (auto usable = settings::check_url(url); !usable) return of_flag("--audit-webhook", usable.error());
  std::string secret(without_bom(SAYSO_TRY(read_file(secret_file))));
  secret.erase(secret.find_last_not_of(" \t\r\n") + 1);
  auto signing_key = notify::parse_signing_secret(secret);
  if (!signing_key) return of_flag("--audit-secret", signing_key.error());
  return ChoreStep(WebhookStream(gate, key, {.url = std::move(url), .signing_keys = {*std::move(signing_key)}}));
}

}  // namespace sayso::server
