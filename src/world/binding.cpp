#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "action/attachment_limits.hpp"
#include "base/crypto.hpp"
#include "base/text.hpp"
#include "world/descriptor.hpp"
#include "world/git.hpp"
#include "world/paths.hpp"
#include "world/world.hpp"

namespace sayso::world {
namespace {

using client::Proposal;

constexpr std::size_t max_hashed_bytes = std::size_t{64} << 20U;  // For all of a call's files together.
constexpr int max_rounds_after_edit = 5;

std::unexpected<Error> unknown_bind() {
  return fail(Code::unavailable, "the gate asked about this machine in a way that is not understood",
              "check that this program is as new as the gate");
}

Result<json::Array> list_in(const json::Value& bind, std::string_view key) {
  if (bind[key].is_null()) return json::Array();
  if (!bind[key].if_array()) return unknown_bind();
  return bind[key].as_array();
}

Result<std::string> word_in(const json::Value& value) {
  if (!value.if_string() || value.as_string().contains('\0')) return unknown_bind();
  return value.as_string();
}

// Reads no further than the size that was seen, so a file of the kernel's, whose size is zero, is not read at all.
std::optional<std::string> contents_of(const std::string& path, std::size_t size) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!file) return std::nullopt;
  std::string bytes(size, '\0');
  for (std::size_t filled = 0; filled < size;) {
    const ssize_t count = read(file.get(), &bytes[filled], size - filled);
    if (count <= 0) return std::nullopt;
    filled += count;
  }
  return bytes;
}

// Any write moves the change time, and a file's owner cannot move it back.
std::string stamp_of(const struct stat& status) {
  return fmt::format("stat:{}:{}:{}.{:09}", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

class FileBinder {
 public:
  json::Object digests;
  json::Array attachments;

  void add(const std::string& path, bool may_show) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      digests.set(path, nullptr);
      return;
    }
    // The digest of a short secret could be matched by guessing, so such a file is stamped, as a huge one is.
    const auto size = static_cast<std::size_t>(status.st_size);
    auto bytes = may_show && hashed_ + size <= max_hashed_bytes ? contents_of(path, size) : std::nullopt;
    digests.set(path, bytes ? Digest::of(*bytes).text() : stamp_of(status));
    if (!bytes) return;
    hashed_ += size;
    // The gate chose `may_show` by the path, so a file that lies elsewhere is sent only once it is asked for there.
    if (size <= max_attachment_bytes && attached_ + size <= max_attached_bytes &&
        attachments.size() < max_attachments && !first_invalid_utf8(*bytes) && resolved(path) == path) {
      attached_ += size;
      attachments.emplace_back(json::Object{{"path", path}, {"text", *std::move(bytes)}});
    }
  }

 private:
  std::size_t hashed_ = 0;
  std::size_t attached_ = 0;
};

Result<json::Object> links_for(const json::Array& wanted) {
  std::vector<std::string> paths;
  for (const json::Value& path : wanted) paths.push_back(SAYSO_TRY(word_in(path)));
  json::Object links;
  for (auto& [path, real] : SAYSO_TRY(links_among(paths))) links.set(path, std::move(real));
  return links;
}

Result<json::Object> commits_for(const json::Array& wanted) {
  json::Object commits;
  for (const json::Value& commit : wanted) {
    const std::string name = SAYSO_TRY(word_in(commit["name"]));
    const std::string directory = SAYSO_TRY(word_in(commit["directory"]));
    const std::string ref = SAYSO_TRY(word_in(commit["ref"]));
    commits.set(name, SAYSO_TRY(commit_named(directory, ref)));
  }
  return commits;
}

template <class Collection>
void set_unless_empty(json::Object& object, std::string_view key, Collection value) {
  object.erase(key);
  if (!value.empty()) object.set(key, std::move(value));
}

// Edited arguments may name other files than those that were bound, so the gate is asked which.
Result<Proposal> bound_after_edit(const client::Agent& agent, Proposal proposal) {
  for (int round = 0; round < max_rounds_after_edit; ++round) {
    const json::Value verdict = SAYSO_TRY(agent.check(proposal));
    const json::Object before = proposal.context;
    proposal = SAYSO_TRY(bound(std::move(proposal), verdict["bind"]));
    set_unless_empty(proposal.extras, "bound",
                     verdict["bind"].if_object() ? verdict["bind"].as_object() : json::Object());
    if (proposal.context == before) break;
  }
  return proposal;
}

}  // namespace

Result<Proposal> bound(Proposal proposal, const json::Value& bind) {
  const json::Array links = SAYSO_TRY(list_in(bind, "links"));
  const json::Array commits = SAYSO_TRY(list_in(bind, "commits"));
  FileBinder files;
  for (const json::Value& file : SAYSO_TRY(list_in(bind, "files"))) {
    files.add(SAYSO_TRY(word_in(file["path"])), file["attach"] == true);
  }
  set_unless_empty(proposal.context, "links", SAYSO_TRY(links_for(links)));
  set_unless_empty(proposal.context, "commits", SAYSO_TRY(commits_for(commits)));
  set_unless_empty(proposal.context, "files", std::move(files.digests));
  set_unless_empty(proposal.extras, "attachments", std::move(files.attachments));
  return proposal;
}

Result<client::Answer> admit(const client::Agent& agent, Proposal proposal, client::Waiting waiting,
                             const client::Attempt& attempt) {
  waiting.bind = bound;
  waiting.last_look = [&agent, proposed = waiting.runs_edits ? std::optional(proposal.args) : std::nullopt,
                       callers_look = std::move(waiting.last_look)](Proposal approved) -> Result<Proposal> {
    if (callers_look) approved = SAYSO_TRY(callers_look(std::move(approved)));
    if (proposed && approved.args != *proposed) return bound_after_edit(agent, std::move(approved));
    const json::Value* honoured = approved.extras.find("bound");
    const json::Value bind = honoured ? *honoured : json::Value();
    return bound(std::move(approved), bind);
  };
  return agent.admit(std::move(proposal), waiting, attempt);
}

}  // namespace sayso::world
