#include "audit/proof.hpp"

#include <fmt/format.h>

#include <memory>

#include "audit/verify.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"

namespace sayso::cli {
namespace {

constexpr std::size_t max_proof_bytes = std::size_t{256} << 20U;

Line event_line(const audit::ProvenEvent& proven) {
  const json::Value& event = proven.event;
  std::string what = plain(event["type"]);
  if (event["type"] == "voted") what += " to " + plain(event["vote"]);
  const std::string on = event["request"].is_null() ? "" : ", on request " + plain(event["request"]);
  return Line("ok ", Style::good) +
         Line(fmt::format("Leaf {}: {} by {} at {}{}{}.", proven.leaf, what, plain(event["actor"]),
                          to_the_second(event["at"]), on, event["passkey"].is_null() ? "" : ", signed with a passkey"))
             .prose();
}

Result<> verify_proof(const Console& console, const Verification& wanted) {
  const audit::Keyring keys = SAYSO_TRY(audit::Keyring::parse(wanted.keys));
  std::optional<audit::Checkpoint> since;
  if (wanted.since) since = SAYSO_TRY(read_kept_checkpoint(*wanted.since, keys));
  const std::string proof = SAYSO_TRY(read_file(wanted.file, max_proof_bytes));
  const audit::VerifiedProof verified = SAYSO_TRY(audit::verify_proof(proof, keys, since));

  Lines lines;
  json::Array events;
  for (const audit::ProvenEvent& proven : verified.events) {
    lines.push_back(event_line(proven));
    events.emplace_back(json::Object{{"event", proven.event}, {"leaf", proven.leaf}});
  }
  json::Object document{{"events", events},
                        {"origin", verified.origin},
                        {"signed_votes", verified.signed_votes},
                        {"size", verified.head.size}};
  if (since) document.set("since", since->head().size);
  lines.push_back(
      Line("ok ", Style::good) +
      Line(fmt::format("{} of a log of {}, as signed by {}{}.", counted(events.size(), "event"), verified.head.size,
                       verified.origin, since ? ", which extends the kept checkpoint" : ""))
          .prose());
  SAYSO_TRY(console.report(document, lines));
  if (verified.signed_votes > 0)
    console.remark(dim("Only `sayso audit verify`, on the whole log, shows whose each passkey is."));
  return {};
}

}  // namespace

void add_proof_commands(const Command& audit) {
  const auto wanted = std::make_shared<Verification>();
  audit
      .add("verify-proof", "Check a saved proof, offline",
           {R"x(sayso audit verify-proof proof.json --key "$(cat audit.key)")x"})
      .required("FILE", "", "From the inbox or `sayso audit prove --json`", wanted->file)
      .repeated("--key", "KEY", "The line that `sayso audit key` printed; repeatable", wanted->keys)
      .mandatory()
      .option("--since", "CHECKPOINT", "The kept checkpoint that `prove --since` was given", wanted->since)
      .runs([wanted](const Console& console, const GateChoice&) { return verify_proof(console, *wanted); });
}

}  // namespace sayso::cli
