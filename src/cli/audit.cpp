#include <fmt/format.h>

#include "audit/verify.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"
#include "json/parse.hpp"

namespace sayso::cli {
namespace {

using audit::Checkpoint;
using audit::Keyring;
using audit::TreeHead;

// Far more than the gate writes, and little enough to refuse another kind of file quickly.
constexpr std::size_t max_event_line_bytes = std::size_t{16} << 20U;
constexpr std::size_t max_payload_line_bytes = std::size_t{256} << 20U;

// Counts on the terminal while a long job runs.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (count_ >= step) Console::show_progress("");
  }

  [[nodiscard]] std::uint64_t events() const { return count_; }

  void count_event() {
    if (++count_ % step == 0) Console::show_progress(fmt::format("{} events…", count_));
  }

 private:
  static constexpr std::uint64_t step = 10'000;
  std::uint64_t count_ = 0;
};

// The gate's newest checkpoint, with its signature checked.
struct Latest {
  json::Value reply;
  Keyring keys;
  TreeHead head;

  [[nodiscard]] std::string note() const { return plain(reply["checkpoint"]); }
};

Result<Latest> fetch_latest(const Client& client, std::vector<std::string> trusted = {}) {
  json::Value reply = SAYSO_TRY(client.get("/v1/audit/checkpoint"));
  if (trusted.empty()) {
    trusted.push_back(plain(reply["key"]));
    for (const json::Value& key : elements_of(reply["keys"])) trusted.push_back(plain(key));
  }
  Keyring keys = SAYSO_TRY(Keyring::parse(trusted));
  const TreeHead head = SAYSO_TRY(Checkpoint::open(plain(reply["checkpoint"]), keys)).head();
  return Latest{.reply = std::move(reply), .keys = std::move(keys), .head = head};
}

std::string root_of(const TreeHead& head) { return to_base64(bytes_of(head.root), Base64::padded); }

std::unexpected<Error> unproven(std::string cause) {
  return invalid(std::move(cause), "do not trust this log; keep the checkpoints that you have, and export it");
}

Result<std::vector<Hash>> read_proof(const json::Value& reply) {
  std::vector<Hash> proof;
  for (const json::Value& item : elements_of(reply["proof"])) {
    const auto hash = audit::parse_hash(plain(item));
    if (!hash) return unproven("the gate's proof holds something other than hashes");
    proof.push_back(*hash);
  }
  return proof;
}

// The gate's proof, once it has been checked.
Result<json::Value> proven_leaf(const Client& client, std::uint64_t leaf, const TreeHead& head) {
  if (leaf >= head.size) {
    return fail(Code::not_found, fmt::format("the log has no leaf {}", leaf),
                fmt::format("it has {}, numbered from 0", counted(head.size, "event")));
  }
  json::Value reply = SAYSO_TRY(
      client.get("/v1/audit/inclusion", {{"leaf", std::to_string(leaf)}, {"size", std::to_string(head.size)}}));
  if (!audit::proves_inclusion(SAYSO_TRY(read_proof(reply)), plain(reply["entry"]), leaf, head)) {
    return unproven(fmt::format("the gate's proof for leaf {} does not lead to its checkpoint", leaf));
  }
  return reply;
}

// Called before the checkpoint is fetched, so that the checkpoint covers them all.
Result<json::Array> events_of(const Client& client, const std::string& request) {
  const std::string id = SAYSO_TRY(client.find_request(request)).id();
  // Asking for a checkpoint gives every committed event its leaf.
  SAYSO_TRY(fetch_latest(client));
  json::Array rows;
  SAYSO_TRY(client.walk("/v1/events", {{"request", id}, {"order", "oldest"}}, "events", [&](const json::Value& row) {
    if (row["leaf"].if_number() && row["event"]["request"] == id) rows.push_back(row);
    return client::Walk::go_on;
  }));
  if (rows.empty()) return unproven(fmt::format("the log has no event of request {}", id));
  return rows;
}

Result<json::Value> proven_growth(const Client& client, const TreeHead& kept, const TreeHead& head) {
  if (kept.size > head.size) {
    return unproven(fmt::format("the log was cut back: it has {}, and the kept checkpoint covers {}",
                                counted(head.size, "event"), kept.size));
  }
  json::Value reply = SAYSO_TRY(
      client.get("/v1/audit/consistency", {{"from", std::to_string(kept.size)}, {"to", std::to_string(head.size)}}));
  if (!audit::proves_consistency(SAYSO_TRY(read_proof(reply)), kept, head)) {
    return unproven(fmt::format("the log was rewritten: it does not begin with the {} of the kept checkpoint",
                                counted(kept.size, "event")));
  }
  return reply;
}

Line passed(std::string_view sentence) { return Line("ok ", Style::good) + Line(sentence).prose(); }

Line growth_line(const TreeHead& kept) {
  return passed(fmt::format("The log begins with the {} of the kept checkpoint.", counted(kept.size, "event")));
}

}  // namespace

Result<Checkpoint> read_kept_checkpoint(const std::string& file, const Keyring& keys) {
  auto kept = audit::open_kept_checkpoint(SAYSO_TRY(read_file(file)), keys);
  if (!kept) kept.error().cause.insert(0, file + ": ");
  return kept;
}

Result<> export_log(const Client& client, const Setting& payload_file) {
  if (Console::output_is_terminal()) {
    return invalid("an export is exact bytes, which are not safe to show on a terminal",
                   "redirect it (> log.jsonl), or read the log with `sayso log`");
  }
  const Latest latest = SAYSO_TRY(fetch_latest(client));
  std::optional<PrivateFile> payloads;
  if (payload_file) payloads.emplace(SAYSO_TRY(PrivateFile::create(*payload_file)));

  for (Progress progress; progress.events() < latest.head.size;) {
    const json::Value page =
        SAYSO_TRY(client.get("/v1/audit/entries", {{"start", std::to_string(progress.events())},
                                                   {"end", std::to_string(latest.head.size)},
                                                   {"payloads", payloads ? Setting("true") : std::nullopt}}));
    std::string lines;
    for (const json::Value& row : elements_of(page["entries"])) {
      if (row["leaf"] != progress.events()) break;
      lines += plain(row["entry"]) + '\n';
      if (payloads && !row["payload"].is_null()) {
        SAYSO_TRY(payloads->write(audit::payload_line(progress.events(), plain(row["payload"])) + '\n'));
      }
      progress.count_event();
    }
    if (lines.empty()) {
      return invalid(fmt::format("the gate has lost leaf {} of its log", progress.events()),
                     "its store was damaged or altered: compare it with a backup");
    }
    SAYSO_TRY(Console::print_verbatim(lines));
  }
  if (payloads) SAYSO_TRY(std::move(*payloads).commit());
  return Console::print_verbatim(audit::checkpoint_line(latest.note()) + '\n');
}

Result<> show_key(const Console& console, const Client& client, bool all) {
  const json::Value reply = SAYSO_TRY(fetch_latest(client)).reply;
  const std::string_view wanted = all ? "keys" : "key";
  if (console.wants_json()) return console.report(json::Object{{wanted, reply[wanted]}}, {});
  std::string shown;
  for (const json::Value& key : all ? elements_of(reply["keys"]) : json::Array{reply["key"]})
    shown += Line(plain(key)).render({});
  return Console::print_verbatim(shown);
}

Result<> show_checkpoint(const Console& console, const Client& client) {
  const Latest latest = SAYSO_TRY(fetch_latest(client));
  if (console.wants_json()) return console.report(latest.reply, {});
  // Never wrapped, so that it can be copied from the screen.
  std::string note = latest.note();
  note.pop_back();
  std::string shown;
  for (const std::string_view line : split_lines(note)) shown += Line(line).render({});
  return Console::print_verbatim(shown);
}

Result<> verify_log(const Console& console, const Verification& verification) {
  const Keyring keys = SAYSO_TRY(Keyring::parse(verification.keys));
  audit::ExportChecks checks{.allow_missing_payloads = verification.allow_missing};
  if (verification.since) checks.since = SAYSO_TRY(read_kept_checkpoint(*verification.since, keys));
  InputFile log = SAYSO_TRY(InputFile::open(verification.file));
  std::optional<InputFile> payloads;
  if (verification.payloads) {
    payloads = SAYSO_TRY(InputFile::open(*verification.payloads));
    checks.payloads = [&] { return payloads->next_line(max_payload_line_bytes); };
  }

  const auto verify = [&] {
    Progress progress;
    const auto next_line = [&] {
      progress.count_event();
      return log.next_line(max_event_line_bytes);
    };
    return audit::verify_export(next_line, keys, checks);
  };
  const audit::VerifiedExport verified = SAYSO_TRY(verify());

  json::Object document{{"origin", verified.origin}, {"size", verified.head.size}, {"root", root_of(verified.head)}};
  Lines lines{passed(fmt::format("{}, as signed by {}.", counted(verified.head.size, "event"), verified.origin))};
  document.set("signed_votes", verified.signed_votes);
  if (verified.signed_votes > 0) {
    lines.push_back(
        passed(fmt::format("{} signed with the voter's own passkey.", counted(verified.signed_votes, "vote"))));
  }
  if (checks.since) {
    document.set("since", checks.since->head().size);
    lines.push_back(growth_line(checks.since->head()));
  }
  if (payloads) {
    document.set("payloads", verified.payloads);
    document.set("missing_payloads", verified.missing_payloads);
    document.set("withheld_payloads", verified.withheld_payloads);
    const std::string withheld =
        verified.withheld_payloads > 0 ? fmt::format(", {} withheld as secret", verified.withheld_payloads) : "";
    lines.push_back(passed(fmt::format("{}, as the events name them; {} missing{}.",
                                       counted(verified.payloads, "payload"), verified.missing_payloads, withheld)));
  }
  return console.report(document, lines);
}

Result<> prove(const Console& console, const Client& client, const ProofRequest& wanted) {
  json::Array rows;
  if (wanted.request) rows = SAYSO_TRY(events_of(client, *wanted.request));
  if (wanted.leaf) rows.emplace_back(json::Object{{"leaf", *wanted.leaf}});
  const Latest latest = SAYSO_TRY(fetch_latest(client, wanted.keys));

  Lines lines;
  json::Array inclusions;
  for (const json::Value& row : rows) {
    const std::uint64_t leaf = row["leaf"].if_number()->to_uint64().value_or(latest.head.size);
    inclusions.push_back(SAYSO_TRY(proven_leaf(client, leaf, latest.head)));
    // What is shown is the entry that was proven, and no other copy of the event.
    const json::Value event = SAYSO_TRY(json::parse(plain(inclusions.back()["entry"])));
    if (!row["event"].is_null() && row["event"] != event) {
      return unproven(fmt::format("the gate shows an event that differs from leaf {} of its log", leaf));
    }
    lines.push_back(passed(fmt::format("Leaf {} of {}: {} by {} at {}.", leaf, latest.head.size, plain(event["type"]),
                                       plain(event["actor"]), to_the_second(event["at"]))));
  }
  json::Object document{{"checkpoint", latest.note()}, {"inclusion", std::move(inclusions)}, {"consistency", nullptr}};
  bool is_key_vouched_for = false;
  if (wanted.since) {
    const Checkpoint checkpoint = SAYSO_TRY(read_kept_checkpoint(*wanted.since, latest.keys));
    const TreeHead& kept = checkpoint.head();
    is_key_vouched_for = latest.note().starts_with(checkpoint.origin() + '\n');
    document.set("consistency", SAYSO_TRY(proven_growth(client, kept, latest.head)));
    lines.push_back(growth_line(kept));
  }
  SAYSO_TRY(console.report(document, lines));
  if (wanted.keys.empty() && !is_key_vouched_for)
    console.remark(dim("Checked with the key that the gate gave; --key takes one that you kept."));
  return {};
}

}  // namespace sayso::cli
