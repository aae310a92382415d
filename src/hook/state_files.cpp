#include "hook/state_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "files/files.hpp"

namespace sayso::hook {
namespace {

Result<> write_and_close(int descriptor, const std::filesystem::path& path, std::string_view bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"),
                                                             std::fclose);
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() || std::fflush(file.get()) != 0) {
    return file_error("write", path);
  }
  return {};
}

}  // namespace

Result<> create_state_file(const std::filesystem::path& path, std::string_view bytes) {
  const auto create = [&] { return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR); };
  int descriptor = create();
  if (descriptor < 0 && errno == ENOENT) {
    SAYSO_TRY(make_private_folders(path.parent_path()));
    descriptor = create();
  }
  return write_and_close(descriptor, path, bytes);
}

Result<> append_to_state_file(const std::filesystem::path& path, std::string_view bytes) {
  return write_and_close(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path, bytes);
}

std::vector<StateFile> state_files(const std::filesystem::path& folder) {
  std::vector<StateFile> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    struct stat status{};
    // Another hook may have just removed it.
    if (lstat(entry.path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const auto written = std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::nanoseconds(status.st_mtim.tv_nsec);
    files.push_back({.path = entry.path(),
                     .size = static_cast<std::uintmax_t>(status.st_size),
                     .written = std::chrono::sys_time<std::chrono::nanoseconds>(written)});
  }
  std::ranges::sort(files, [](const StateFile& left, const StateFile& right) {
    return left.written != right.written ? left.written > right.written : left.path > right.path;
  });
  return files;
}

std::vector<StateFile> prune(std::vector<StateFile> files, const Retention& limits, Instant now) {
  std::size_t kept = 0;
  std::uintmax_t bytes = 0;
  for (const StateFile& file : files) {
    bytes += file.size;
    if (kept == limits.files || bytes > limits.bytes || now - file.written > limits.age) break;
    ++kept;
  }
  for (; files.size() > kept; files.pop_back()) unlink(files.back().path.c_str());
  return files;
}

}  // namespace sayso::hook
