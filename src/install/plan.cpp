#include "install/plan.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "base/crypto.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "install/diff.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"

namespace sayso::install {
namespace {

namespace fs = std::filesystem;

// Claude Code keeps its history beside its servers.
constexpr std::size_t max_settings_bytes = std::size_t{64} << 20U;

// Each file has a folder of backups, with a record of the last change.
fs::path backups_of(const fs::path& file, const Home& home) {
  return home.backups() /
         fmt::format("{}-{}", file.filename().string(), to_hex(Digest::of(file.string()).bytes()).substr(0, 8));
}

json::Value digest_of(const Contents& contents) { return contents ? Digest::of(*contents).text() : json::Value(); }

// Where the file stands as Sayso left it: {file, backup, wrote}. Otherwise null.
json::Value standing_record(const Original& file, const Home& home) {
  const json::Value record =
      json::parse(read_file(backups_of(file.path(), home) / "record.json").value_or("")).value_or(nullptr);
  return file.contents() && record["wrote"] == digest_of(file.contents()) ? record : json::Value();
}

}  // namespace

void Plan::add(Plan more) {
  std::ranges::move(more.steps, std::back_inserter(steps));
  std::ranges::move(more.warnings, std::back_inserter(warnings));
}

Result<> write_own_file(const fs::path& path, std::string_view bytes) {
  SAYSO_TRY(make_private_folders(path.parent_path()));
  return write_private_file(path, bytes);
}

Result<Original> Original::read(const fs::path& path) {
  std::error_code problem;
  const fs::path real = weakly_canonical(absolute(path), problem);
  const fs::file_status status = symlink_status(real, problem);
  if (real.empty() || (exists(status) && !is_regular_file(status))) {
    return invalid(fmt::format("{} is not a file that can be read, nor a link to one", visible(path.string())),
                   "check the path and its permissions");
  }
  if (status.type() == fs::file_type::not_found) return Original(real, std::nullopt);
  return Original(real, SAYSO_TRY(read_file(real, max_settings_bytes)));
}

Error Original::blame(Error error) const {
  error.cause = fmt::format("{}: {}", visible(path_.string()), error.cause);
  return error;
}

Result<SettingsText> Original::settings(Syntax syntax) const {
  auto parsed = SettingsText::parse(contents_.value_or(""), syntax);
  if (!parsed) return std::unexpected(blame(parsed.error()));
  return parsed;
}

Result<Plan> Original::changed_to(const Contents& wanted, const Home& home, std::optional<Syntax> syntax) const {
  if (wanted == contents_) return Plan();
  // Replacing would work even so, but somebody has asked for this file to be left alone.
  if (contents_ && access(path_.c_str(), W_OK) != 0) return file_error("write", path_);
  const auto shown = [&](const Contents& contents) -> Result<std::string> {
    if (!contents || !syntax) return contents.value_or("");
    return SAYSO_TRY(SettingsText::parse(*contents, *syntax)).masked();
  };
  const std::string before = SAYSO_TRY(shown(contents_));
  const std::string after = SAYSO_TRY(shown(wanted));
  std::vector<std::string> diff;
  if (wanted) diff = SAYSO_TRY(diff_lines(before, after));
  std::string summary = "Create " + path_.string();
  if (contents_) {
    summary = fmt::format("{} {}, with a backup in {}", wanted ? "Change" : "Remove", path_.string(),
                          backups_of(path_, home).string());
  }
  return Plan{.steps = {{.summary = std::move(summary), .diff = std::move(diff), .perform = [*this, wanted, home] {
                           return replace(wanted, home);
                         }}}};
}

Result<> Original::back_up(const Contents& wanted, const Home& home) const {
  const fs::path folder = backups_of(path_, home);
  json::Value backup;
  if (contents_) {
    backup = format_instant(wall_clock());
    SAYSO_TRY(write_own_file(folder / backup.as_string(), *contents_));
  }
  // A second install on top of the first is undone with it.
  if (const json::Value earlier = standing_record(*this, home); !earlier.is_null()) backup = earlier["backup"];
  return write_own_file(folder / "record.json",
                        json::canonical(json::Object{
                            {"file", visible(path_.string())}, {"backup", backup}, {"wrote", digest_of(wanted)}}));
}

Result<> Original::replace(const Contents& wanted, const Home& home) const {
  if (SAYSO_TRY(read(path_)).contents_ != contents_) {
    return invalid(fmt::format("{} has changed since it was read", visible(path_.string())),
                   "close the program that writes it, and run this again");
  }
  SAYSO_TRY(back_up(wanted, home));
  if (!wanted) return unlink(path_.c_str()) == 0 ? Result<>() : file_error("remove", path_);
  struct stat old{};
  const bool existed = stat(path_.c_str(), &old) == 0;
  SAYSO_TRY(write_own_file(path_, *wanted));
  // Under sudo the new file would be root's, and its program could no longer read it.
  if (existed && old.st_uid != geteuid() && chown(path_.c_str(), old.st_uid, old.st_gid) != 0) {
    return file_error("restore the owner of", path_);
  }
  if (existed && chmod(path_.c_str(), old.st_mode & ACCESSPERMS) != 0) return file_error("restore the mode of", path_);
  return {};
}

std::optional<Contents> Original::before_install(const Home& home) const {
  const json::Value record = standing_record(*this, home);
  if (record.is_null()) return std::nullopt;
  if (!record["backup"].if_string()) return std::make_optional(Contents());
  auto bytes = read_file(backups_of(path_, home) / record["backup"].as_string(), max_settings_bytes);
  if (!bytes) return std::nullopt;
  return Contents(*std::move(bytes));
}

}  // namespace sayso::install
