// A yardstick for the gateway: `bare_relay FILE COMMAND…` passes a stdio server's bytes on, unread. Before each write
// of the client's goes on, it does the least that any gate must: a round trip to another process, which syncs one page
// of FILE and signs. It judges nothing, parses nothing and records no outcome.
#include <poll.h>
#include <sys/socket.h>

#include <cstdlib>
#include <span>

#include "base/crypto.hpp"
#include "world/spawning.hpp"

namespace sayso {
namespace {

using world::Descriptor;
using world::Pipe;

constexpr std::size_t page_bytes = 4096;

void must(bool succeeded) {
  if (succeeded) return;
  std::perror("bare_relay");
  std::_Exit(EXIT_FAILURE);
}

// Ends the process where the input has ended.
std::string_view next_from(int descriptor) {
  static std::array<char, 16 * page_bytes> buffer;
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  must(count >= 0);
  if (count == 0) std::_Exit(EXIT_SUCCESS);
  return {buffer.data(), static_cast<std::size_t>(count)};
}

Descriptor start_gate(const char* path) {
  std::array<int, 2> ends{};
  must(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  Descriptor near(ends[0]);
  const Descriptor far(ends[1]);
  if (fork() != 0) return near;

  near = Descriptor();
  const SigningKey key = SigningKey::from_seed(random_bytes(SigningKey::seed_size)).value();
  const Descriptor file(open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR));
  for (;;) {
    std::string page(next_from(far.get()));
    const std::string signature = key.sign(page);
    page.resize(page_bytes);
    must(pwrite(file.get(), page.data(), page.size(), 0) == std::ssize(page) && fdatasync(file.get()) == 0);
    must(write_all(far.get(), signature));
  }
}

[[noreturn]] void relay(const char* path, std::span<char*> command) {
  const Descriptor gate = start_gate(path);
  const Pipe input = Pipe::open().value();
  const Pipe output = Pipe::open().value();
  if (fork() == 0) {
    must(dup2(input.reader.get(), STDIN_FILENO) >= 0 && dup2(output.writer.get(), STDOUT_FILENO) >= 0);
    must(execv(command.front(), command.data()) == 0);
  }
  for (;;) {
    std::array watched{pollfd{.fd = STDIN_FILENO, .events = POLLIN},
                       pollfd{.fd = output.reader.get(), .events = POLLIN}};
    must(poll(watched.data(), watched.size(), -1) > 0);
    if (watched[1].revents != 0) must(write_all(STDOUT_FILENO, next_from(output.reader.get())));
    if (watched[0].revents == 0) continue;
    const std::string message(next_from(STDIN_FILENO));
    must(write_all(gate.get(), message));
    next_from(gate.get());
    must(write_all(input.writer.get(), message));
  }
}

}  // namespace
}  // namespace sayso

int main(int count, char** words) try {
  const std::span arguments(words, static_cast<std::size_t>(count));
  if (arguments.size() >= 3) sayso::relay(arguments[1], arguments.subspan(2));
  return EXIT_FAILURE;
} catch (...) {
  return EXIT_FAILURE;
}
