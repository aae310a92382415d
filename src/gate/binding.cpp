#include "gate/binding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "action/attachment_limits.hpp"
#include "base/text.hpp"
#include "gate/masking.hpp"
#include "policy/inspection.hpp"

namespace sayso::gate {
namespace {

bool is_all_bound(const inspect::Wanted& wanted, const inspect::Wanted& bound) {
  const auto path_of = &inspect::WantedFile::path;
  return std::ranges::includes(bound.links, wanted.links) && std::ranges::includes(bound.commits, wanted.commits) &&
         std::ranges::includes(bound.files, wanted.files, {}, path_of, path_of);
}

Result<> check_attachment_limits(std::span<const store::Attachment> attachments) {
  std::size_t total = 0;
  std::size_t largest = 0;
  for (const store::Attachment& attachment : attachments) {
    total += attachment.text.size();
    largest = std::max(largest, attachment.text.size());
  }
  if (attachments.size() <= max_attachments && largest <= max_attachment_bytes && total <= max_attached_bytes)
    return {};
  return fail(
      Code::too_large,
      fmt::format("there are {} attachments of {} bytes, and the largest has {}", attachments.size(), total, largest),
      "attach at most 16 files, 256 KiB each and 1 MiB in all; the digests bind the rest");
}

}  // namespace

inspect::Wanted to_bind(const policy::Verdict& verdict) {
  if (verdict.effect == policy::Effect::deny) return {};
  return verdict.effect == policy::Effect::confirm ? verdict.wanted : inspect::Wanted{.links = verdict.wanted.links};
}

Result<> check_attachments(const Action& action, std::span<const store::Attachment> attachments) {
  SAYSO_TRY(check_attachment_limits(attachments));
  for (const auto& [path, text] : attachments) {
    if (action.context()["files"][path] == Digest::of(text).text()) continue;
    return invalid(
        fmt::format("the attachment {} does not have the digest that \"context.files\" gives it", in_quotes(path)),
        "digest the very bytes that you attach");
  }
  return {};
}

Result<View> propose_attached(Work& work, const approval::Proposal& proposal,
                              std::span<const store::Attachment> attachments) {
  View view = SAYSO_TRY(propose(work, proposal));
  const approval::Request& request = view.request;
  if (attachments.empty() || request.state != approval::State::pending || !request.answers_to(proposal.action.digest()))
    return view;
  // Repeating a proposal must not pile up more than one could bring.
  if (!store::attachments_of(work.transaction, request.id).empty()) return view;
  for (const store::Attachment& attachment : attachments)
    store::add_attachment(work.transaction, request.id, attachment);
  return view;
}

Result<std::variant<View, inspect::Wanted>> propose_bound(Work& work, const approval::Proposal& proposal,
                                                          std::span<const store::Attachment> attachments,
                                                          const inspect::Wanted& bound) {
  // This comes before any earlier request is found, since a path may have become a link while that one waited.
  if (!work.config->policy().tool(proposal.action.tool()).inspect.empty()) {
    // A grant holds only for the files that its voter saw, so those are bound as if somebody were to be asked.
    inspect::Wanted wanted = to_bind(check_without_grants(work, proposal.action));
    if (!is_all_bound(wanted, bound)) return wanted;
  }
  return SAYSO_TRY(propose_attached(work, proposal, attachments));
}

Result<std::vector<BoundFile>> bound_files(Work& work, std::string_view id) {
  const approval::Request request = SAYSO_TRY(read(work, id)).request;
  const Action& action = request.action;
  std::vector<BoundFile> files;
  const json::Object* digests = action.context()["files"].if_object();
  if (digests == nullptr) return files;

  const policy::Secrets secrets = masking_of(*work.config, request).secrets;
  // A diff would show what a secret argument holds.
  const auto replacement = secrets.empty() ? policy::replacement_in(work.config->policy(), action) : std::nullopt;
  const std::vector<store::Attachment> attached = store::attachments_of(work.transaction, request.id);
  for (const auto& [path, digest] : *digests) {
    if (!digest.is_null() && digest.if_string() == nullptr) continue;
    BoundFile& file = files.emplace_back(path, digest);
    const auto attachment = std::ranges::find(attached, path, &store::Attachment::path);
    if (attachment == attached.end()) continue;
    file.text = policy::scrubbed(attachment->text, action.args(), secrets);
    if (replacement && replacement->path == path) file.replacement = replacement->text;
  }
  return files;
}

}  // namespace sayso::gate
