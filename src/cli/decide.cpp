#include <fmt/format.h>

#include "base/clock.hpp"
#include "cli/answer.hpp"
#include "cli/bound_files.hpp"
#include "cli/commands.hpp"
#include "cli/editor.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "files/files.hpp"

namespace sayso::cli {
namespace {

using client::Request;
using client::Vote;

std::unexpected<Error> refusal(const Request& request, Code code, std::string cause, std::string remedy) {
  auto failure = fail(code, std::move(cause), std::move(remedy));
  failure.error().fields["state"] = request.state();
  return failure;
}

// The request, if it is as the decision says. The gate checks all this again; here it spares a pointless question.
Result<Request> open_request(const Client& client, const Decision& decision) {
  Request request = SAYSO_TRY(client.find_request(decision.request));
  const std::string id = short_id(request.id());
  if (request.state() != "pending") {
    return refusal(request, Code::not_pending, fmt::format("request {} is {}, not pending", id, request.state()),
                   fmt::format("`sayso show {}` tells its history", id));
  }
  if (request["can_vote"] != true) {
    return fail(Code::not_eligible, fmt::format("you cannot decide request {}", id),
                fmt::format("`sayso show {}` names the roles that it needs, and `sayso whoami` yours", id));
  }
  const bool other_digest = decision.digest && SAYSO_TRY(Digest::parse(*decision.digest)) != request.action().digest();
  if (other_digest || (decision.revision && std::cmp_not_equal(*decision.revision, request.revision()))) {
    return refusal(request, Code::digest_mismatch,
                   fmt::format("request {} does not have that {}", id, other_digest ? "digest" : "revision"),
                   fmt::format("it may have changed since you looked: read it again with `sayso show {}`", id));
  }
  return request;
}

std::unexpected<Error> needs_digest(const Request& request, std::string_view flags) {
  return invalid("there is no terminal on which to show the action and ask",
                 fmt::format("read it with `sayso show {}`, then pass {}", short_id(request.id()), flags));
}

// A question is only ever answered or rejected.
Result<Request> open_call(const Client& client, const Decision& decision) {
  Request request = SAYSO_TRY(open_request(client, decision));
  if (!request.action().is_question()) return request;
  return invalid(fmt::format("request {} is a question", short_id(request.id())),
                 fmt::format("answer it with `sayso answer {}`, or reject it", short_id(request.id())));
}

Line subject_of(const Request& request) {
  return name_line(request.action().tool()) + " " + bold(short_id(request.id()));
}

Result<> report(const Console& console, const Request& request, Lines lines = {}) {
  lines.push_back(standing_line(request));
  return console.report(request.document(), lines);
}

}  // namespace

Result<> approve(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(open_call(client, decision));
  if (request["needs_passkey"] == true) {
    return fail(Code::passkey_required, "this approval must be signed with a passkey",
                "approve it at " + plain(request["url"]));
  }
  Lines view = request_view(request, wall_clock());
  append(view, bound_file_lines(SAYSO_TRY(fetch_bound_files(client, request))));
  const json::Value grant = SAYSO_TRY(grant_terms(decision.grant, request));
  append(view, grant_lines(grant, request));
  if (!decision.digest) {
    const auto dialogue = Dialogue::open();
    if (!dialogue) return needs_digest(request, "its digest with --digest");
    SAYSO_TRY(dialogue->confirm(std::move(view), "Approve " + subject_of(request) + "?"));
  } else if (!console.wants_json()) {
    view.emplace_back();
    SAYSO_TRY(Console::print(view));
  }
  return report(console, SAYSO_TRY(client.vote(request, Vote::approve, decision.comment, grant)));
}

Result<> reject(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(open_request(client, decision));
  Setting comment = decision.comment;
  // A rejection lets nothing run, so a script needs no digest for it.
  if (const auto dialogue = Dialogue::open(); dialogue && !decision.digest) {
    SAYSO_TRY(dialogue->confirm(request_view(request, wall_clock()), "Reject " + subject_of(request) + "?"));
    if (!comment) comment = SAYSO_TRY(dialogue->ask("Why? The agent is told:"));
  }
  return report(console, SAYSO_TRY(client.vote(request, Vote::reject, comment)));
}

Result<> edit(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(open_call(client, decision));
  const auto dialogue = Dialogue::open();
  if (!dialogue && !(decision.args_file && decision.digest)) return needs_digest(request, "--args and --digest");

  if (!decision.args_file) {
    const auto edited = SAYSO_TRY(edit_in_editor(*dialogue, client, request, decision.comment));
    console.remark(edited ? "Saved. An edit is not an approval." : "Nothing changed.");
    return report(console, edited.value_or(request));
  }

  const std::string text = SAYSO_TRY(read_file(*decision.args_file));
  const json::Object args = SAYSO_TRY(parse_object(text, *decision.args_file));
  const Lines changes = change_lines(request.action().args(), args);
  if (changes.empty()) {
    console.remark("Nothing changed.");
    return report(console, request);
  }
  if (!decision.digest) SAYSO_TRY(dialogue->confirm(changes, "Edit " + subject_of(request) + ", dropping any votes?"));
  const Request edited = SAYSO_TRY(client.edit(request, args, decision.comment));
  Lines lines = decision.digest ? changes : Lines();
  add_field(lines, "Digest", {edited.action().digest().text()});
  return report(console, edited, std::move(lines));
}

Result<> answer_request(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(open_request(client, decision));
  if (!request.action().is_question())
    return invalid(fmt::format("request {} is not a question", short_id(request.id())), "approve or reject it");
  if (decision.value) {
    const json::Value value = SAYSO_TRY(answer_in(*decision.value, request));
    const Request answered = SAYSO_TRY(client.answer(request, value));
    return report(console, answered, question_lines(answered));
  }
  const auto dialogue = Dialogue::open();
  if (!dialogue)
    return invalid("there is no terminal on which to ask for the answer", "give it after the request's id");
  SAYSO_TRY(dialogue->show(request_view(request, wall_clock())));
  return report(console, SAYSO_TRY(answer_at_terminal(console, *dialogue, client, request)));
}

Result<> cancel(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(client.find_request(decision.request));
  return report(console, SAYSO_TRY(client.cancel(request)));
}

Result<> lift(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(client.find_request(decision.request));
  const Request lifted = SAYSO_TRY(client.lift(request));
  return console.report(lifted.document(), {("The rejection of " + subject_of(lifted) +
                                             " no longer holds: the agent may propose that action again.")
                                                .prose()});
}

Result<> resolve(const Console& console, const Client& client, const Decision& decision) {
  const Request request = SAYSO_TRY(client.find_request(decision.request));
  return report(console, SAYSO_TRY(client.resolve(request, decision.status, decision.comment.value_or(""))));
}

}  // namespace sayso::cli
