// What starting another program takes.
#pragma once

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "files/files.hpp"
#include "world/descriptor.hpp"

namespace sayso::world {

// Neither end is inherited unless it is asked for.
struct Pipe {
  Descriptor reader;
  Descriptor writer;

  [[nodiscard]] static Result<Pipe> open() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return file_error("open", "a pipe");
    return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
  }
};

// As `execve` takes them, with a null at the end.
[[nodiscard]] inline std::vector<char*> c_strings(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

}  // namespace sayso::world
