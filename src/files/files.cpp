#include "files/files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace sayso {

std::unexpected<Error> file_error(std::string_view verb, const std::filesystem::path& path) {
  const int number = errno;
  return invalid(fmt::format("cannot {} {}: {}", verb, path.string(), std::strerror(number)),
                 number == ENOSPC ? "free some space" : "check the path and its permissions");
}

Result<InputFile> InputFile::open(const std::filesystem::path& path) {
  if (path == "-") return InputFile("standard input", Handle(stdin, [](std::FILE*) { return 0; }));
  Handle file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) return file_error("read", path);
  return InputFile(path, std::move(file));
}

Result<bool> InputFile::read_more() {
  if (ended_) return false;
  std::array<char, std::size_t{64} << 10U> chunk;
  // Unlike fread, this returns what a pipe holds without waiting for more.
  const ssize_t count = TEMP_FAILURE_RETRY(read(fileno(file_.get()), chunk.data(), chunk.size()));
  if (count < 0) return file_error("read", path_);
  buffer_.append(chunk.data(), static_cast<std::size_t>(count));
  ended_ = count == 0;
  return !ended_;
}

Result<std::string> InputFile::read_all(std::size_t max_bytes) && {
  while (SAYSO_TRY(read_more())) {
    if (buffer_.size() > max_bytes) {
      return fail(Code::too_large, fmt::format("{} is over {} KiB", path_.string(), max_bytes >> 10U),
                  "check that it is the right file");
    }
  }
  return std::move(buffer_);
}

Result<std::size_t> InputFile::await_line(std::size_t max_bytes) {
  std::size_t end = buffer_.find('\n', consumed_);
  while (end == std::string::npos) {
    buffer_.erase(0, std::exchange(consumed_, 0));
    const std::size_t searched = buffer_.size();
    if (searched > max_bytes) {
      return fail(Code::too_large, fmt::format("{} has a line of over {} MiB", path_.string(), max_bytes >> 20U),
                  "check that it is the right file");
    }
    if (!SAYSO_TRY(read_more())) return buffer_.size();
    end = buffer_.find('\n', searched);
  }
  return end + 1;
}

std::string_view InputFile::take_until(std::size_t end) {
  const std::size_t start = std::exchange(consumed_, end);
  return std::string_view(buffer_).substr(start, end - start);
}

Result<std::optional<std::string_view>> InputFile::next_line(std::size_t max_bytes) {
  const std::string_view line = take_until(SAYSO_TRY(await_line(max_bytes)));
  if (line.empty()) return std::nullopt;
  return line.substr(0, line.size() - (line.ends_with('\n') ? 1 : 0));
}

Result<std::string_view> InputFile::next_lines(std::size_t max_bytes) {
  const std::size_t first_end = SAYSO_TRY(await_line(max_bytes));
  return take_until(std::max(first_end, buffer_.rfind('\n') + 1));
}

Result<std::string> read_file(const std::filesystem::path& path, std::size_t max_bytes) {
  return SAYSO_TRY(InputFile::open(path)).read_all(max_bytes);
}

Result<PrivateFile> PrivateFile::create(const std::filesystem::path& path) {
  std::error_code absent;
  if (const auto status = symlink_status(path, absent); exists(status) && !is_regular_file(status)) {
    return invalid(fmt::format("{} is not a regular file", path.string()), "name one that can be replaced");
  }
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  std::FILE* file = descriptor >= 0 ? fdopen(descriptor, "wb") : nullptr;
  if (!file) return file_error("write", path);
  return PrivateFile(path, std::move(draft), file);
}

PrivateFile::~PrivateFile() {
  if (file_) unlink(draft_.c_str());
}

Result<> PrivateFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) return file_error("write", path_);
  return {};
}

Result<> PrivateFile::commit(IfExists if_exists) && {
  if (std::fflush(file_.get()) != 0 || fsync(fileno(file_.get())) != 0) return file_error("write", path_);
  const bool named = if_exists == IfExists::replace ? std::rename(draft_.c_str(), path_.c_str()) == 0
                                                    : link(draft_.c_str(), path_.c_str()) == 0 || errno == EEXIST;
  if (!named) return file_error("write", path_);
  return sync_folder_of(path_);
}

Result<> sync_folder_of(const std::filesystem::path& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(absolute(path).parent_path().c_str()), closedir);
  if (!folder || fsync(dirfd(folder.get())) != 0) return file_error("write", path);
  return {};
}

Result<> make_private_folders(const std::filesystem::path& folder) {
  std::error_code absent;
  if (folder.empty() || is_directory(folder, absent)) return {};
  SAYSO_TRY(make_private_folders(folder.parent_path()));
  if (mkdir(folder.c_str(), S_IRWXU) == 0) return {};
  auto failure = file_error("create", folder);
  return is_directory(folder, absent) ? Result<>() : std::move(failure);  // Another process may have made it.
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
      continue;
    }
    pollfd writable{.fd = descriptor, .events = POLLOUT};
    if (errno != EAGAIN || poll(&writable, 1, -1) < 0) return false;
  }
  return true;
}

Result<> write_private_file(const std::filesystem::path& path, std::string_view bytes, IfExists if_exists) {
  PrivateFile file = SAYSO_TRY(PrivateFile::create(path));
  SAYSO_TRY(file.write(bytes));
  return std::move(file).commit(if_exists);
}

std::filesystem::path folder_from(const char* variable, const std::filesystem::path& usual) {
  const std::filesystem::path named = environment(variable).value_or("");
  return named.is_absolute() ? named : usual;
}

Result<std::filesystem::path> xdg_folder(const char* variable, std::string_view under_home) {
  const std::filesystem::path folder = folder_from(variable, folder_from("HOME", {}) / under_home);
  if (!folder.is_absolute()) return invalid("there is no home folder", fmt::format("set HOME or {}", variable));
  return folder / "sayso";
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (!value || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace sayso
