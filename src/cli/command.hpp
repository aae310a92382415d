// Declares commands and their flags, and runs the one that was asked for. Only command.cpp sees CLI11.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/connect.hpp"
#include "cli/console.hpp"

namespace CLI {
class App;
}

namespace sayso::cli {

struct Invocation;

// Takes a flag's value as a time, which may be zero.
inline auto into_duration(std::optional<Duration>& target) {
  return [&target](const std::string& text) -> Result<> {
    target = SAYSO_TRY(parse_duration(text));
    return {};
  };
}

// Takes a flag's value by storing it.
template <class Target>
auto into(Target& target) {
  return [&target](const auto& value) -> Result<> {
    target = value;
    return {};
  };
}

// A handle on one command. A name without dashes is a positional argument. Each target must outlive `Program::run`,
// and no value may be empty, so that an unset shell variable never reads as a flag left out.
class Command {
 public:
  using Texts = std::initializer_list<std::string>;

  // The examples are shown by --help, and the heading is where the parent's help lists the command.
  [[nodiscard]] Command add(const std::string& name, const std::string& summary, Texts examples = {}) const;
  [[nodiscard]] Command under(std::string heading) const;

  Command& text(const std::string& name, const std::string& placeholder, const std::string& help,
                std::function<Result<>(const std::string&)> take);
  Command& option(const std::string& name, const std::string& placeholder, const std::string& help,
                  std::optional<std::string>& target);
  Command& required(const std::string& name, const std::string& placeholder, const std::string& help,
                    std::string& target);
  Command& repeated(const std::string& name, const std::string& placeholder, const std::string& help,
                    std::vector<std::string>& target);
  Command& number(const std::string& name, const std::string& help, std::uint64_t least,
                  std::function<void(std::uint64_t)> take);
  // Longer than zero.
  Command& duration(const std::string& name, const std::string& help, std::function<void(Duration)> take);
  Command& choice(const std::string& name, const std::string& help, std::span<const std::string_view> words,
                  std::function<void(const std::string&)> take);
  Command& flag(const std::string& name, const std::string& help, bool& target);
  // The words after `--`, exactly as they were given, empty ones included. For a command directly under the root.
  Command& trailing(const std::string& help, std::vector<std::string>& target);

  // The option that was added last must be given.
  Command& mandatory();
  // The option that was added last may be given many times.
  Command& repeatable();
  // The options that have been added so far may also come from the environment or the configuration file.
  Command& configurable();
  Command& requires_one_of(Texts names);
  Command& excludes(const char* name, Texts others);
  Command& needs(const char* name, const char* other);

  // --url and --ca-file.
  Command& url_flags(const char* help = "The gate (default: SAYSO_URL, or your login's)");
  // Those, or else --data.
  Command& own_gate_flags();
  // The same, and --database and --config.
  Command& gate_flags();
  // Only those three, for a command that cannot do without a store.
  Command& store_flags();

  // Each adds --json; the second also adds the gate's flags, and connects.
  void runs(std::function<Result<>(const Console&, const GateChoice&)> body);
  void calls(std::function<Result<>(const Console&, const client::Client&)> body,
             MissingStore missing = MissingStore::refuse);

 private:
  Command& database_flags();

  friend class Program;
  Command(CLI::App* app, Invocation* invocation) : app_(app), invocation_(invocation) {}

  CLI::App* app_;
  Invocation* invocation_;
  std::string heading_ = "Commands";
};

class Program {
 public:
  Program(const std::string& summary, const std::string& footer);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] Command root() const;
  // `completion` and `man`, which describe all the other commands.
  void add_manual_commands(const Command& parent) const;
  // The exit status: 0 done, 1 refused or failed, 2 bad usage, 3 not permitted, 4 no gate.
  [[nodiscard]] int run(std::vector<std::string> words);

 private:
  std::unique_ptr<CLI::App> app_;
  std::unique_ptr<Invocation> invocation_;
};

}  // namespace sayso::cli
