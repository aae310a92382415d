#pragma once

#include "install/hooks.hpp"

namespace sayso::install {

struct Check {
  std::string claim;  // "the hook blocks a forbidden command"
  Result<> outcome;
};

// Runs the installed hook as its host would, on a call that is never run. Empty where no hook is installed.
[[nodiscard]] std::vector<Check> examine_hook(Host host, const std::filesystem::path& file, const Home& home);

}  // namespace sayso::install
