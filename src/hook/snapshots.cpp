// A snapshot is one file: a line of JSON that lists the files, then their bytes, then, once the call has ended, a list
// of the digests that it left.
#include "hook/snapshots.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <optional>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "client/checks.hpp"
#include "files/files.hpp"
#include "hook/dialect.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "world/paths.hpp"

namespace sayso::hook {
namespace {

namespace fs = std::filesystem;

struct Kept {
  std::string path;
  std::optional<std::string> bytes;  // Nothing where there was no file.
  mode_t mode = 0;

  [[nodiscard]] json::Value digest() const { return bytes ? json::Value(Digest::of(*bytes).text()) : nullptr; }
};

struct Snapshot {
  Change change;
  std::vector<Kept> files;
  json::Array left;  // A digest or null for each file. Empty until the call has ended.
};

// With no links in it, so that a link made later cannot send an undo elsewhere.
Result<std::string> real_path(const std::string& path) {
  std::string real = world::resolved(path);
  if (first_invalid_utf8(real)) return invalid(fmt::format("{} leads to a name that is not UTF-8", path), "");
  return real;
}

Result<Kept> as_it_stands(const std::string& path, std::size_t max_bytes) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return Kept{.path = path};
    return file_error("read", path);
  }
  if (!S_ISREG(status.st_mode)) return invalid(fmt::format("{} is not a regular file", path), "");
  if (std::cmp_greater(status.st_size, max_bytes)) {
    return fail(Code::too_large, fmt::format("{} takes it over {} MiB", path, max_snapshot_bytes >> 20U), "");
  }
  return Kept{.path = path, .bytes = SAYSO_TRY(read_file(path, max_bytes)), .mode = status.st_mode & ACCESSPERMS};
}

// A file may have grown past what can be kept of it.
Result<json::Value> present_digest(const std::string& path) {
  return SAYSO_TRY(as_it_stands(path, 8 * max_snapshot_bytes)).digest();
}

Result<Snapshot> load_snapshot(const fs::path& file) {
  const auto damaged = [&] { return invalid(fmt::format("the snapshot {} is damaged", file.string()), "remove it"); };
  const std::string whole = SAYSO_TRY(read_file(file, 2 * max_snapshot_bytes));
  const std::size_t line_end = whole.find('\n');
  const json::Value head = json::parse(std::string_view(whole).substr(0, line_end)).value_or(nullptr);
  const auto integer = [](const json::Value& value) {
    return value.if_number() ? value.if_number()->to_int64().value_or(-1) : -1;
  };
  if (line_end == std::string::npos || !head["files"].if_array()) return damaged();

  Snapshot snapshot{
      .change = {.request = file.filename(), .tool = text_of(head["tool"]), .at = from_millis(integer(head["at"]))}};
  std::string_view rest = std::string_view(whole).substr(line_end + 1);
  for (const json::Value& entry : head["files"].as_array()) {
    Kept kept{.path = text_of(entry["path"]), .mode = static_cast<mode_t>(integer(entry["mode"])) & ACCESSPERMS};
    if (const std::int64_t size = integer(entry["size"]); size >= 0) {
      kept.bytes = rest.substr(0, static_cast<std::size_t>(size));
      rest.remove_prefix(kept.bytes->size());
    }
    if (kept.digest() != entry["digest"]) return damaged();
    snapshot.change.paths.push_back(kept.path);
    snapshot.files.push_back(std::move(kept));
  }
  if (rest.empty()) return snapshot;
  const json::Value left = json::parse(rest).value_or(nullptr);
  if (!left.if_array() || left.as_array().size() != snapshot.files.size()) return damaged();
  snapshot.left = left.as_array();
  return snapshot;
}

Result<> put_back(const Kept& kept) {
  if (!kept.bytes) {
    if (unlink(kept.path.c_str()) != 0) return file_error("remove", kept.path);
    return {};
  }
  std::error_code reported_below;
  create_directories(fs::path(kept.path).parent_path(), reported_below);
  SAYSO_TRY(write_private_file(kept.path, *kept.bytes));
  if (chmod(kept.path.c_str(), kept.mode) != 0) return file_error("set the mode of", kept.path);
  return {};
}

}  // namespace

Result<Copy> Copy::of(const Change& change) {
  json::Array entries;
  std::string contents;
  for (const std::string& named : change.paths) {
    const std::string path = SAYSO_TRY(real_path(named));
    if (std::ranges::any_of(entries, [&](const json::Value& entry) { return entry["path"] == path; })) continue;
    const Kept kept = SAYSO_TRY(as_it_stands(path, max_snapshot_bytes - contents.size()));
    entries.emplace_back(json::Object{{"path", path},
                                      {"size", kept.bytes ? json::Value(kept.bytes->size()) : nullptr},
                                      {"mode", kept.mode},
                                      {"digest", kept.digest()}});
    if (kept.bytes) contents += *kept.bytes;
  }
  const json::Object head{{"tool", change.tool}, {"at", to_millis(change.at)}, {"files", std::move(entries)}};
  return Copy{.request = change.request, .bytes = json::canonical(head) + '\n' + contents};
}

Result<> Snapshots::keep(const Copy& copy) const { return create_state_file(folder_ / copy.request, copy.bytes); }

Result<> Snapshots::seal(std::string_view request, Instant now) const {
  const fs::path file = folder_ / request;
  if (access(file.c_str(), F_OK) != 0) return {};
  prune(state_files(folder_), snapshot_limits, now);

  const Snapshot snapshot = SAYSO_TRY(load_snapshot(file));
  json::Array left;
  bool changed = false;
  for (const Kept& kept : snapshot.files) {
    left.push_back(SAYSO_TRY(present_digest(kept.path)));
    changed = changed || left.back() != kept.digest();
  }
  if (changed) return append_to_state_file(file, json::canonical(left));
  unlink(file.c_str());
  return {};
}

std::vector<Change> Snapshots::list(std::size_t at_most) const {
  std::vector<Change> changes;
  for (const StateFile& file : state_files(folder_)) {
    if (changes.size() == at_most) break;
    Result<Snapshot> snapshot = load_snapshot(file.path);
    if (snapshot && !snapshot->left.empty()) changes.push_back(std::move(snapshot->change));
  }
  return changes;
}

Result<fs::path> Snapshots::find(std::string_view name) const {
  const std::string digits = SAYSO_TRY(client::id_suffix(name, "sayso undo"));
  std::vector<StateFile> found = state_files(folder_);
  std::erase_if(found, [&](const StateFile& file) { return !file.path.filename().string().ends_with(digits); });
  if (found.empty()) {
    return fail(Code::not_found, fmt::format("this machine has no snapshot for a request ending in {}", digits),
                "`sayso undo` lists the edits that can be undone");
  }
  if (found.size() > 1) return invalid(fmt::format("more than one id ends in {}", digits), "give more of its digits");
  return found.front().path;
}

Result<Undone> Snapshots::undo(std::string_view name, Instant now) const {
  const fs::path file = SAYSO_TRY(find(name));
  const Snapshot snapshot = SAYSO_TRY(load_snapshot(file));
  if (snapshot.left.empty()) {
    return invalid("the coding agent has not said that this call ended, so what it wrote is not known",
                   "wait for it to end; if it was refused, there is nothing to undo");
  }
  std::vector<const Kept*> wanted;
  for (std::size_t i = 0; i < snapshot.files.size(); ++i) {
    const Kept& kept = snapshot.files[i];
    const Result<json::Value> present = present_digest(kept.path);
    const bool in_place = present && real_path(kept.path).value_or("") == kept.path;
    // An undo that was interrupted has already put some back.
    if (in_place && *present == kept.digest()) continue;
    if (!in_place || *present != snapshot.left[i]) {
      return fail(Code::digest_mismatch,
                  fmt::format("{} has changed since that call, so nothing was undone", kept.path),
                  "undo the later edits first");
    }
    wanted.push_back(&kept);
  }
  if (wanted.empty()) {
    unlink(file.c_str());
    return Undone{.change = snapshot.change};
  }

  // What the call seemed to leave may hold other work: a parallel edit, or the user's while the host's prompt was open.
  Change redo{.request = to_hex(random_bytes(16)), .tool = "undo", .at = now};
  for (const Kept* kept : wanted) redo.paths.push_back(kept->path);
  const Copy replaced = SAYSO_TRY(Copy::of(redo));
  SAYSO_TRY(keep(replaced));
  Result<> restored;
  for (const Kept* kept : wanted) {
    if (restored) restored = put_back(*kept);
  }
  if (restored) unlink(file.c_str());
  SAYSO_TRY(seal(redo.request, now));
  SAYSO_TRY(std::move(restored));
  return Undone{.change = snapshot.change, .redo = redo.request};
}

}  // namespace sayso::hook
