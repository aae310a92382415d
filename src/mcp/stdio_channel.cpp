// A server that is a child process.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <mutex>
#include <ranges>
#include <thread>

#include "base/text.hpp"
#include "json/canonical.hpp"
#include "mcp/channel.hpp"
#include "mcp/framing.hpp"
#include "world/spawning.hpp"

namespace sayso::mcp {
namespace {

using world::Descriptor;
using world::Pipe;

constexpr int poll_millis = 250;
constexpr int polls_before_stuck = 120;
constexpr Duration time_to_exit{1000};

// Clients look on the server's own PATH, and their entries rely on it. `posix_spawnp` would look only on the gateway's.
std::string program_of(const LocalServer& server) {
  const std::string& name = server.command.front();
  const auto path = server.environment.find("PATH");
  if (name.contains('/') || path == server.environment.end()) return name;
  for (const auto folder : std::views::split(path->second, ':')) {
    std::error_code absent;
    const std::filesystem::path file = std::filesystem::path(std::string_view(folder)) / name;
    const std::filesystem::path from_here = server.folder.value_or(".") / file;
    if (is_regular_file(from_here, absent) && access(from_here.c_str(), X_OK) == 0) return "." / file;
  }
  return name;
}

// In a process group of its own, so that whatever a launcher such as npx starts is ended with it. Gives an `errno`.
std::expected<pid_t, int> spawn_server(const LocalServer& server, const Pipe& input, const Pipe& output) {
  std::vector<std::string> words = server.command;
  std::vector<std::string> variables;
  variables.reserve(server.environment.size());
  for (const auto& [name, value] : server.environment) variables.push_back(fmt::format("{}={}", name, value));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.reader.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.writer.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  if (server.folder) posix_spawn_file_actions_addchdir_np(&actions, server.folder->c_str());
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int problem = posix_spawnp(&child, program_of(server).c_str(), &actions, &attributes,
                                   world::c_strings(words).data(), world::c_strings(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (problem != 0) return std::unexpected(problem);
  return child;
}

bool becomes_ready(const Descriptor& descriptor, short event) {
  pollfd watched{.fd = descriptor.get(), .events = event};
  return poll(&watched, 1, poll_millis) > 0;
}

class StdioChannel final : public Channel {
 public:
  StdioChannel(pid_t child, Descriptor input, Descriptor output, std::shared_ptr<Receiver> receiver)
      : child_(child), input_(std::move(input)), output_(std::move(output)), receiver_(std::move(receiver)) {
    fcntl(input_.get(), F_SETFL, O_NONBLOCK);
  }

  void send(Parcel parcel) override {
    if (write_line(json::canonical(parcel.message) + '\n')) return;
    // Without its newline, a line is not yet a message.
    if (parcel.id) receiver_->on_stream_end(*parcel.id, unanswered(Fate::not_sent, "it takes no input").error());
    close();
  }

  void begin_session(const std::string& /*version*/) override {}
  [[nodiscard]] bool has_streams() const override { return false; }

  void close() override {
    is_closing_ = true;
    const std::scoped_lock lock(writing_);
    input_ = Descriptor();
  }

  void read_to_end() {
    LineReader lines(max_server_message_bytes);
    std::string buffer(std::size_t{64} << 10U, '\0');
    while (!is_closing_) {
      if (!becomes_ready(output_, POLLIN)) {
        // A child of the server may hold the pipe open.
        if (exits_within(Duration::zero())) break;
        continue;
      }
      const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
      if (count <= 0) break;
      for (Frame& frame : lines.feed({buffer.data(), static_cast<std::size_t>(count)})) {
        receiver_->on_frame(std::move(frame), std::nullopt);
      }
    }
    receiver_->on_closed("its process ended");
    close();
    if (!exits_within(time_to_exit)) {
      killpg(child_, SIGTERM);
      std::ignore = exits_within(time_to_exit);
    }
    // Until it is reaped, its id cannot pass to another process.
    killpg(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
  }

 private:
  bool write_line(std::string_view rest) {
    const std::scoped_lock lock(writing_);
    for (int idle_polls = 0; !rest.empty() && !is_closing_ && idle_polls < polls_before_stuck;) {
      if (const ssize_t count = write(input_.get(), rest.data(), rest.size()); count > 0) {
        rest.remove_prefix(static_cast<std::size_t>(count));
      } else if (errno != EAGAIN) {
        break;
      } else {
        idle_polls = becomes_ready(input_, POLLOUT) ? 0 : idle_polls + 1;
      }
    }
    if (!rest.empty()) is_closing_ = true;
    return rest.empty();
  }

  [[nodiscard]] bool exits_within(Duration time) const {
    constexpr Duration step{5};
    for (;; time -= step) {
      siginfo_t state{};
      if (waitid(P_PID, static_cast<id_t>(child_), &state, WEXITED | WNOHANG | WNOWAIT) != 0) return true;
      if (state.si_pid != 0 || time <= Duration::zero()) return state.si_pid != 0;
      std::this_thread::sleep_for(step);
    }
  }

  pid_t child_;
  std::mutex writing_;
  Descriptor input_;
  Descriptor output_;
  std::shared_ptr<Receiver> receiver_;
  std::atomic<bool> is_closing_ = false;
};

}  // namespace

Faulty<std::shared_ptr<Channel>> open_channel(const LocalServer& server, std::shared_ptr<Receiver> receiver,
                                              const Workers& workers) {
  Result<Pipe> input = Pipe::open();
  Result<Pipe> output = Pipe::open();
  const auto child = input && output ? spawn_server(server, *input, *output) : std::unexpected(EMFILE);
  if (!child) {
    return unanswered(Fate::not_sent, fmt::format("{} cannot be started ({})", in_quotes(server.command.front()),
                                                  std::strerror(child.error())));
  }
  auto channel =
      std::make_shared<StdioChannel>(*child, std::move(input->writer), std::move(output->reader), std::move(receiver));
  workers.post([channel] { channel->read_to_end(); });
  return channel;
}

}  // namespace sayso::mcp
