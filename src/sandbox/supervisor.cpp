#include "sandbox/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include "files/files.hpp"
#include "json/parse.hpp"
#include "sandbox/census.hpp"
#include "world/spawning.hpp"

namespace sayso::sandbox {
namespace {

using world::Descriptor;
using world::Pipe;
using Clock = std::chrono::steady_clock;

constexpr int census_interval_ms = 20;
constexpr std::chrono::seconds longest_unwatched{10};
constexpr int signalled = 128;

// Sealed, or the command could fill it without limit.
Result<Descriptor> file_holding(std::string_view text) {
  Descriptor file(memfd_create("stdin", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || pwrite(file.get(), text.data(), text.size(), 0) != std::ssize(text) ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) != 0) {
    return file_error("keep", "the command's input");
  }
  return file;
}

// Bubblewrap inherits only what it is meant to: no other descriptor, no variable, no terminal and no ignored signal.
Result<pid_t> start(Launch launch, const std::array<Descriptor, 3>& standard) {
  const std::vector<char*> argv = world::c_strings(launch.words);

  const pid_t child = fork();
  if (child < 0) return file_error("run", launch.words.front());
  if (child > 0) return child;

  // Other threads may hold locks, so there are only system calls from here on.
  bool ready = setsid() >= 0 && close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) == 0;
  for (int number = 0; number < std::ssize(standard); ++number)
    ready = ready && dup2(standard[number].get(), number) >= 0;
  for (const Descriptor& kept : launch.inherited) ready = ready && fcntl(kept.get(), F_SETFD, 0) == 0;
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  std::array<char*, 1> no_variables{};
  if (ready && sigprocmask(SIG_SETMASK, &none, nullptr) == 0) execve(argv.front(), argv.data(), no_variables.data());
  _exit(EXIT_FAILURE);
}

// Passes a stream on until it ends, or until `allowance`, which both streams share, is overdrawn.
void relay(Descriptor from, const std::function<bool(std::string_view)>& to, std::atomic<std::int64_t>& allowance) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
  std::string chunk(std::size_t{64} << 10U, '\0');
  for (std::int64_t count = 0; (count = read(from.get(), chunk.data(), chunk.size())) > 0;) {
    const std::int64_t allowed = std::clamp<std::int64_t>(allowance.fetch_sub(count), 0, count);
    if (!to(std::string_view(chunk).substr(0, allowed)) || allowed < count) return;
  }
}

// What bubblewrap has said, a line of JSON at a time.
class Progress {
 public:
  explicit Progress(Descriptor reports) : reports_(std::move(reports)) {}

  // Waits a moment for more. False once bubblewrap has ended.
  bool listen() {
    pollfd readable{.fd = reports_.get(), .events = POLLIN};
    if (poll(&readable, 1, census_interval_ms) <= 0) return true;
    std::array<char, 1024> chunk{};
    const ssize_t count = read(reports_.get(), chunk.data(), chunk.size());
    if (count <= 0) return false;
    unread_.append(chunk.data(), count);
    for (std::size_t end = 0; (end = unread_.find('\n')) != std::string::npos; unread_.erase(0, end + 1)) {
      const json::Value report = json::parse(unread_.substr(0, end)).value_or(nullptr);
      if (report["exit-code"].if_number()) status_ = static_cast<int>(report["exit-code"].as_int64());
      if (!report["child-pid"].if_number()) continue;
      init_ = static_cast<pid_t>(report["child-pid"].as_int64());
      init_handle_ = Descriptor(static_cast<int>(syscall(SYS_pidfd_open, init_, 0)));
    }
    return true;
  }

  // The sandbox's first process, which leads the command's process group. Zero at first.
  [[nodiscard]] pid_t init() const { return init_; }
  // Nothing unless the command was started, and has ended.
  [[nodiscard]] std::optional<int> status() const { return status_; }

  // The kernel ends a namespace's other processes before its first.
  void end_sandbox() const {
    if (!init_handle_) return;
    syscall(SYS_pidfd_send_signal, init_handle_.get(), SIGKILL, nullptr, 0);
    pollfd ended{.fd = init_handle_.get(), .events = POLLIN};
    while (poll(&ended, 1, -1) < 0 && errno == EINTR) continue;
  }

 private:
  Descriptor reports_;
  std::string unread_;
  pid_t init_ = 0;
  Descriptor init_handle_;
  std::optional<int> status_;
};

Result<Ending> watch(Progress& progress, const Limits& limits, const Streams& streams,
                     const std::atomic<std::int64_t>& allowance) {
  const auto deadline = Clock::now() + std::chrono::seconds(limits.seconds);
  const auto stopped = [](std::optional<Limit> limit) { return Ending{signalled + SIGKILL, limit}; };
  auto last_census = Clock::now();
  while (progress.listen() && !progress.status()) {
    if (Clock::now() >= deadline) return stopped(Limit::time);
    if (allowance < 0) return stopped(Limit::output);
    const auto census = Census::of(progress.init(), limits.memory_mib << 10U);
    if (!census || census->threads == 0) {
      if (Clock::now() - last_census < longest_unwatched) continue;
      return invalid("the sandbox's processes cannot be counted, so they were ended", "check that /proc shows them");
    }
    last_census = Clock::now();
    if (census->threads > limits.processes) return stopped(Limit::processes);
    if (census->memory_kib > limits.memory_mib << 10U) return stopped(Limit::memory);
    const int signal = streams.take_signal ? streams.take_signal() : 0;
    if (signal == SIGKILL) return stopped(std::nullopt);
    if (signal != 0) kill(-progress.init(), signal);
  }
  if (!progress.status()) return invalid("bubblewrap ended without the command's exit status", "see what it printed");
  return Ending{.status = *progress.status()};
}

}  // namespace

Result<Ending> supervise(Launch launch, const Job& job, const Streams& streams) {
  Descriptor input = SAYSO_TRY(file_holding(job.input.value_or("")));
  Pipe output = SAYSO_TRY(Pipe::open());
  Pipe errors = SAYSO_TRY(Pipe::open());
  Pipe reports = SAYSO_TRY(Pipe::open());
  launch.words.insert(launch.words.begin() + 1, {"--json-status-fd", std::to_string(reports.writer.get())});
  launch.inherited.push_back(std::move(reports.writer));
  const pid_t bubblewrap =
      SAYSO_TRY(start(std::move(launch), {std::move(input), std::move(output.writer), std::move(errors.writer)}));

  std::atomic<std::int64_t> allowance = static_cast<std::int64_t>(job.profile.limits.output_mib << 20U);
  Result<Ending> ending;
  {
    const std::jthread passes_output(relay, std::move(output.reader), std::cref(streams.output), std::ref(allowance));
    const std::jthread passes_errors(relay, std::move(errors.reader), std::cref(streams.errors), std::ref(allowance));
    Progress progress(std::move(reports.reader));
    ending = watch(progress, job.profile.limits, streams, allowance);
    progress.end_sandbox();
    kill(bubblewrap, SIGKILL);
    while (waitpid(bubblewrap, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  if (ending && allowance < 0 && !ending->stopped_by) ending->stopped_by = Limit::output;
  return ending;
}

}  // namespace sayso::sandbox
