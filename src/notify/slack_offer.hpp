// Whether a request may be decided on a Slack card.
#pragma once

#include "gate/work.hpp"
#include "notify/slack_card.hpp"

namespace sayso::notify {

// Fails with the reason, as a sentence, why the request can be decided only in the inbox.
[[nodiscard]] std::expected<Offer, std::string> offer_of(gate::Work& work, const approval::Request& request,
                                                         const std::optional<store::Input>& input);

}  // namespace sayso::notify
