#include "gate/retention.hpp"

#include <algorithm>
#include <set>

#include "store/erasure.hpp"
#include "store/notes.hpp"

namespace sayso::gate {
namespace {

constexpr std::int64_t events_per_erasure = 200;
constexpr std::size_t requests_per_count = 1000;

// A person needs the arguments to resolve an unknown outcome.
bool ended_before(const approval::Request& request, Instant before) {
  return !request.is_open() && request.state != approval::State::claimed && request.state != approval::State::unknown &&
         request.since < before;
}

void erase_contents(approval::Request& request) {
  request.action = request.action.erased();
  request.note.reset();
  request.result.reset();
  approval::Judgement& judgement = request.judgement;
  judgement.reason = "Retention has erased this request's arguments and result.";
  judgement.summary.reset();
  judgement.masked_summary.reset();
  judgement.findings.clear();
  judgement.secrets.clear();
  judgement.cautions.clear();
  judgement.grounds.clear();
  for (approval::Vote& vote : request.votes) {
    vote.saw.clear();
    vote.grounds.clear();
  }
}

// One that ended later is passed over here, and met again at the event that ended it.
bool erase_request(Work& work, const std::string& id, Instant before) {
  Case held = work.open(id).value();
  const bool is_due = ended_before(held.request, before);
  const bool is_newly_erased = is_due && !held.request.action.is_erased();
  if (is_newly_erased) {
    erase_contents(held.request);
    held.modified = true;
  }
  work.save(held);
  if (is_due) store::erase_around_request(work.transaction, id);
  return is_newly_erased;
}

}  // namespace

Result<Erased> erase_some(Work& work, Instant before) {
  work.lock("retention", "");
  const std::int64_t first = std::stoll(store::read_note(work.transaction, store::Note::erased_to).value_or("0"));
  std::vector<store::AgedEvent> events = store::events_from_leaf(work.transaction, first, events_per_erasure);
  events.erase(std::ranges::find_if(events, [&](const store::AgedEvent& event) { return event.at >= before; }),
               events.end());
  if ((events.empty() && !store::has_old_rows(work.transaction, before)) || !work.can_write()) return Erased();

  Erased erased{.has_more = true};
  std::int64_t other_payloads = 0;
  std::set<std::string_view> seen;
  for (const store::AgedEvent& event : events) {
    if (event.request) {
      if (seen.insert(*event.request).second && erase_request(work, *event.request, before)) ++erased.requests;
    } else if (event.has_payload && event.type != "policy_changed") {
      // A policy's text stays, since it is what explains the verdicts.
      store::erase_payload(work.transaction, event.id);
      ++other_payloads;
    }
  }
  store::remove_old_rows(work.transaction, before);
  store::set_note(work.transaction, store::Note::erased_to, std::to_string(first + std::ssize(events)));
  if (erased.requests + other_payloads > 0)
    work.log("erased", {{"before", format_instant(before)}, {"requests", erased.requests}});
  return erased;
}

Result<Erasable> count_erasable(Work& work, Instant before, std::optional<std::string> cursor) {
  Erasable found;
  for (std::string& id :
       store::find_request_ids(work.transaction, {.until = before, .cursor = std::move(cursor)}, requests_per_count)) {
    const approval::Request request = work.open(id).value().request;
    if (ended_before(request, before) && !request.action.is_erased()) ++found.requests;
    found.cursor = std::move(id);
  }
  return found;
}

}  // namespace sayso::gate
