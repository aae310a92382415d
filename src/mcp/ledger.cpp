#include "mcp/ledger.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <tuple>
#include <utility>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "files/files.hpp"

namespace sayso::mcp {
namespace {

using world::Descriptor;

namespace fs = std::filesystem;

// An entry is a file called CALL-UNTIL-REQUEST-ATTEMPT, locked by its holder. It has no blocks, which keeps it cheap:
// its size alone is its stage. It is empty until it has been locked.
enum Stage : off_t { being_made, held, orphaned };
enum Part : std::size_t { call_part, until_part, request_part, attempt_part };

constexpr const char* session_file = "session";
constexpr mode_t private_file = S_IRUSR | S_IWUSR;

std::string short_hash(std::string_view bytes) { return to_hex(bytes.substr(0, 16)); }

std::string part_of(std::string_view name, Part part) {
  for (std::size_t skipped = 0; skipped < part; ++skipped) name.remove_prefix(name.find('-') + 1);
  return std::string(name.substr(0, name.find('-')));
}

std::optional<Instant> expiry_of(std::string_view name) {
  const auto millis = parse_integer<std::int64_t>(part_of(name, until_part));
  return millis ? std::optional(from_millis(*millis)) : std::nullopt;
}

struct stat status_of(const Descriptor& file) {
  struct stat status{};
  fstat(file.get(), &status);
  return status;
}

}  // namespace

Debt::Debt(fs::path path, Descriptor lock)
    : path_(std::move(path)),
      lock_(std::move(lock)),
      request_id_(part_of(path_.filename().string(), request_part)),
      attempt_(part_of(path_.filename().string(), attempt_part)) {}

void Debt::mark_orphaned() const { std::ignore = ftruncate(lock_.get(), orphaned); }

void Debt::settle() const { unlink(path_.c_str()); }

Ledger::Ledger(const fs::path& agent_folder, std::string_view client)
    : folder_(agent_folder / short_hash(Digest::of(client).bytes())), client_(client) {}

Result<std::string> Ledger::session(Duration idle, Instant now) const {
  const fs::path path = folder_ / session_file;
  const auto open_file = [&] { return Descriptor(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, private_file)); };
  Descriptor file = open_file();
  if (!file && errno == ENOENT) {
    SAYSO_TRY(make_private_folders(folder_));
    file = open_file();
  }
  if (!file || flock(file.get(), LOCK_EX) != 0) return file_error("open", path);

  std::string digits(16, '\0');
  const std::chrono::sys_seconds last_used(std::chrono::seconds(status_of(file).st_mtime));
  const auto this_second = std::chrono::floor<std::chrono::seconds>(now);
  const bool is_whole = read(file.get(), digits.data(), digits.size()) == std::ssize(digits) && from_hex(digits);
  const bool is_current = is_whole && this_second - last_used <= idle;
  if (!is_current) {
    digits = to_hex(random_bytes(digits.size() / 2));
    if (pwrite(file.get(), digits.data(), digits.size(), 0) != std::ssize(digits) || fsync(file.get()) != 0) {
      return file_error("write", path);
    }
    SAYSO_TRY(sync_folder_of(path));
  }
  const timespec used{.tv_sec = this_second.time_since_epoch().count()};
  if (!is_current || this_second != last_used) futimens(file.get(), std::array{used, used}.data());
  return fmt::format("mcp:{}:{}", shortened(visible(client_), 64), digits);
}

Result<Debt> Ledger::owe(const Digest& call, std::string_view request_id, std::string_view attempt, Instant until,
                         Durability durability) const {
  fs::path path = folder_ / fmt::format("{}-{}-{}-{}", short_hash(call.bytes()), to_millis(until), request_id, attempt);
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, private_file));
  if (!file || flock(file.get(), LOCK_EX) != 0 || ftruncate(file.get(), held) != 0) return file_error("write", path);
  if (durability == Durability::synced) {
    if (fsync(file.get()) != 0) return file_error("sync", path);
    SAYSO_TRY(sync_folder_of(path));
  }
  return Debt(std::move(path), std::move(file));
}

Result<Ledger::Search> Ledger::find(const Digest& call, Instant now) const {
  const std::string wanted = short_hash(call.bytes());
  Search search;
  std::error_code problem;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, problem)) {
    const std::string name = entry.path().filename().string();
    const std::optional<Instant> until = expiry_of(name);
    if (until && now >= *until) unlink(entry.path().c_str());
    if (!until || now >= *until || part_of(name, call_part) != wanted) continue;

    Descriptor file(open(entry.path().c_str(), O_RDWR | O_CLOEXEC));
    if (!file && errno != ENOENT) return file_error("open", entry.path());
    const off_t stage = status_of(file).st_size;
    if (stage == being_made) continue;
    if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      search.is_still_running = search.is_still_running || stage == orphaned;
    } else if (status_of(file).st_nlink > 0) {
      return Search{.debt = Debt(entry.path(), std::move(file))};
    }
  }
  errno = problem.value();
  if (problem) return file_error("read", folder_);
  return search;
}

void Ledger::settle(std::string_view request_id) const {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent)) {
    const std::string name = entry.path().filename().string();
    if (expiry_of(name) && part_of(name, request_part) == request_id) unlink(entry.path().c_str());
  }
}

Result<fs::path> default_state_folder() {
  if (const auto folder = xdg_folder("XDG_STATE_HOME", ".local/state")) return *folder / "mcp";
  // Clients start their servers with few variables.
  const passwd* user = getpwuid(getuid());
  if (user == nullptr) return invalid("there is no folder to keep sessions in", "set HOME, or give --state DIR");
  return fs::path(user->pw_dir) / ".local/state/sayso/mcp";
}

fs::path agent_folder(const fs::path& state, std::string_view gate_url, std::string_view agent) {
  return state / short_hash(bytes_of(sha256({gate_url, "\n", agent})));
}

Result<std::size_t> reset_sessions(const fs::path& state, const std::optional<std::string>& client) {
  std::size_t count = 0;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(state, absent)) {
    const fs::path& path = entry.path();
    if (path.filename() != session_file) continue;
    if (client && path.parent_path().filename() != short_hash(Digest::of(*client).bytes())) continue;
    if (unlink(path.c_str()) != 0) return file_error("remove", path);
    ++count;
  }
  return count;
}

}  // namespace sayso::mcp
