#include "world/git.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <vector>

#include "base/crypto.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "world/paths.hpp"
#include "world/spawning.hpp"

namespace sayso::world {
namespace {

constexpr std::chrono::seconds git_patience{3};
constexpr std::size_t max_listing_bytes = 2048;

Result<pid_t> start_git(const std::vector<std::string>& arguments, const Descriptor& output) {
  // Reading a ref runs no hook. It could still start a file monitor, by reading the index, or a transport, by fetching
  // an object that a partial clone lacks. Settings given here outrank the repository's, so its owner does not matter.
  std::vector<std::string> words{SAYSO_TRY(system_program("git", "git")),
                                 "--no-pager",
                                 "-c",
                                 "core.fsmonitor=",
                                 "-c",
                                 "core.hooksPath=/dev/null",
                                 "-c",
                                 "safe.directory=*"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> variables{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_CONFIG_NOSYSTEM=1"};

  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t git = 0;
  errno = posix_spawn(&git, words[0].c_str(), &streams, nullptr, c_strings(words).data(), c_strings(variables).data());
  Result<pid_t> started = errno == 0 ? Result<pid_t>(git) : file_error("run", words[0]);
  posix_spawn_file_actions_destroy(&streams);
  return started;
}

// Nothing unless the writer finishes in time.
std::optional<std::string> read_in_time(const Descriptor& input) {
  const auto deadline = std::chrono::steady_clock::now() + git_patience;
  std::string text;
  std::array<char, 4096> chunk{};
  while (std::chrono::steady_clock::now() < deadline) {
    pollfd readable{.fd = input.get(), .events = POLLIN};
    if (poll(&readable, 1, 100) <= 0) continue;
    const ssize_t count = read(input.get(), chunk.data(), chunk.size());
    if (count == 0) return text;
    if (count > 0) text.append(chunk.data(), count);
  }
  return std::nullopt;
}

// Empty where git says no.
Result<std::string> ask_git(const std::vector<std::string>& arguments) {
  Pipe pipe = SAYSO_TRY(Pipe::open());
  const pid_t git = SAYSO_TRY(start_git(arguments, std::exchange(pipe.writer, Descriptor())));
  const std::optional<std::string> output = read_in_time(pipe.reader);
  if (!output) kill(git, SIGKILL);
  int status = 0;
  pid_t reaped = 0;
  while ((reaped = waitpid(git, &status, 0)) < 0 && errno == EINTR) continue;
  if (!output || reaped != git || !WIFEXITED(status)) {
    return fail(Code::unavailable, "git did not say which commit this call would send", "check the repository");
  }
  return WEXITSTATUS(status) == 0 ? *output : "";
}

}  // namespace

Result<std::optional<std::string>> commit_named(const std::string& directory, const std::string& ref) {
  // In a push `*` also matches slashes, which here takes a second pattern.
  std::string answer = SAYSO_TRY(
      ref.ends_with('*')
          ? ask_git({"-C", directory, "for-each-ref", "--format=%(objectname) %(refname)", "--", ref, ref + "/**"})
          : ask_git({"-C", directory, "rev-parse", "--verify", "--end-of-options", ref}));
  if (answer.empty()) return std::nullopt;
  answer.pop_back();
  if (answer.size() > max_listing_bytes || first_invalid_utf8(answer)) return Digest::of(answer).text();
  return answer;
}

}  // namespace sayso::world
