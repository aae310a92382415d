#include "notify/slack_offer.hpp"

#include <algorithm>

#include "gate/child_sessions.hpp"
#include "gate/masking.hpp"
#include "gate/screening.hpp"
#include "json/canonical.hpp"
#include "notify/lookalikes.hpp"
#include "store/attachments.hpp"
#include "store/child_sessions.hpp"
#include "store/requests.hpp"

namespace sayso::notify {
namespace {

// Where there are more to look through, the worst is assumed.
constexpr std::int64_t max_requests_read = 100;

bool takes_passkey(const approval::Request& request) {
  return std::ranges::any_of(request.judgement.needs, [](const approval::Need& need) {
    return std::ranges::any_of(need.reached(), &policy::Approval::passkey);
  });
}

// The user's input may hold any secret that the agent has passed on, before this request or since, in any session of
// the family that shares the input.
bool family_may_have_secrets(gate::Work& work, const Action& action) {
  if (!work.config->policy().has_secrets) return false;
  const std::string root = gate::root_session(work, action);
  std::vector<std::string> family =
      store::sessions_under(work.transaction, action.agent(), root, max_requests_read + 1);
  if (std::ssize(family) > max_requests_read) return true;
  family.push_back(root);
  std::int64_t left = max_requests_read;
  for (const std::string& session : family) {
    for (const std::string& id : store::find_in_session(work.transaction, action.agent(), session, left + 1)) {
      if (--left < 0) return true;
      if (!gate::masking_of(*work.config, store::find_request(work.transaction, id).value()).secrets.empty())
        return true;
    }
  }
  return false;
}

bool may_have_run_before(gate::Work& work, const Action& action) {
  const auto ids = store::find_claimed(work.transaction, action, max_requests_read + 1);
  // A request that was proposed as this action, and then edited, ran as something else.
  return std::ssize(ids) > max_requests_read || std::ranges::any_of(ids, [&](const std::string& id) {
           return store::find_request(work.transaction, id).value().action.digest() == action.digest();
         });
}

}  // namespace

std::expected<Offer, std::string> offer_of(gate::Work& work, const approval::Request& request,
                                           const std::optional<store::Input>& input) {
  if (request.action.is_question()) return std::unexpected("Answer it in Sayso.");
  if (takes_passkey(request)) return std::unexpected("This approval takes a passkey, so decide it in Sayso.");
  if (!gate::masking_of(*work.config, request).secrets.empty()) {
    return std::unexpected("Some of its arguments are secret, so decide it in Sayso.");
  }
  if (request.judgement.masked) return std::unexpected("Some of its values are masked, so decide it in Sayso.");
  auto action = whole_action(request.action, max_section_bytes);
  if (!fits_a_section(action) || !names_fit(request.action)) {
    return std::unexpected("The action is too long to show whole, so decide it in Sayso.");
  }
  if (!store::attachments_of(work.transaction, request.id).empty()) {
    return std::unexpected("A script or a diff is attached, so decide it in Sayso, which shows it.");
  }
  if (has_lookalikes(request.action)) {
    return std::unexpected("Some of its letters can pass for others, so decide it in Sayso, which marks them.");
  }
  if (may_have_run_before(work, request.action)) {
    return std::unexpected("The same action may already have run in this session, so decide it in Sayso.");
  }
  auto said = input ? whole_input(*input, max_section_bytes) : std::nullopt;
  if (input && !fits_a_section(said)) {
    return std::unexpected("What the user said is too long to show whole, so decide it in Sayso.");
  }
  if (input && family_may_have_secrets(work, request.action)) {
    return std::unexpected("What the user said may hold a secret, so decide it in Sayso.");
  }
  if (input && gate::input_may_be_masked(work, request.action, input->text)) {
    return std::unexpected("What the user said may hold a masked value, so decide it in Sayso.");
  }
  const std::string input_digest = input ? input->digest.text() : std::string(approval::no_input);
  return Offer{
      .action = *std::move(action),
      .said = std::move(said),
      .input = input_digest,
      .button_value = json::canonical(json::Object{{"request", request.id},
                                                   {"digest", request.action.digest().text()},
                                                   {"revision", request.revision},
                                                   {"input", input_digest}}),
      .is_grave = request.judgement.risk == policy::Risk::destructive || request.judgement.reversible == false};
}

}  // namespace sayso::notify
