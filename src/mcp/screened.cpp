#include "mcp/screened.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "client/screening.hpp"
#include "mcp/wording.hpp"

namespace sayso::mcp {
namespace {

Readable withheld(std::string_view method, std::string_view why, bool is_still_owed = false) {
  const std::string_view advice =
      is_still_owed ? "Call again with the same arguments to collect it; it will not run again." : "Do not repeat it.";
  return {refusal(method, fmt::format("Sayso: this call has run, but its result is withheld. {} {}", why, advice)),
          is_still_owed};
}

Readable screened(const client::Agent& agent, std::string_view method, const Action& action, Reply reply) {
  const std::optional<Fate> fate = reply ? std::nullopt : std::optional(reply.error().fate);
  // The message of an error is the server's text too.
  const json::Value message = reply ? *std::move(reply) : reply.error().document();
  Result<client::Screened> seen = client::screen(agent, {.session = action.session(), .tool = action.tool()}, message);
  if (!seen) {
    return withheld(method, fmt::format("It could not be screened: {}.", seen.error().cause),
                    seen.error().code == Code::unavailable);
  }
  if (seen->blocked) return withheld(method, *seen->blocked);
  Reply safe = fate ? std::unexpected(Fault::read(seen->message)) : Reply(std::move(*seen->message.if_object()));
  if (fate) safe.error().fate = *fate;
  safe = explained(method, std::move(safe));
  if (seen->is_partly_screened) safe = with_note(std::move(safe), client::partly_screened_notice);
  return {seen->is_suspect ? with_note(std::move(safe), client::suspect_notice) : std::move(safe)};
}

}  // namespace

Readable readable(const client::Agent& agent, std::string_view method, const client::Request& request, bool was_edited,
                  Reply reply) {
  // What was never sent has no words but ours.
  const bool is_screened = request["screen_result"] == true && (reply || reply.error().fate != Fate::not_sent);
  Readable read = is_screened ? screened(agent, method, request.action(), std::move(reply))
                              : Readable{explained(method, std::move(reply))};
  if (was_edited) {
    read.reply = with_note(std::move(read.reply), edited_text(client::args_for_model(agent, request)));
  }
  return read;
}

}  // namespace sayso::mcp
