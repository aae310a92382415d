// The Common Expression Language, as docs/conditions.md describes it. This is the folder's public header.
#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "cel/value.hpp"

namespace sayso::cel {

// Causes and remedies are clauses in lower case, short and safe to display.
struct CompileError {
  std::size_t offset;  // Bytes into the source.
  std::string cause;
  std::string remedy;
  bool is_stray_name = false;  // At `offset` is a variable that is unknown, and like none that is known.
};

// The cause may quote the start of an input.
struct EvalError {
  std::string cause;
};

// A unit is about a nanosecond of work or half a byte of memory.
inline constexpr std::uint64_t default_cost_limit = 100'000'000;

// When an unknown name, a wrong number of arguments or a malformed constant argument is reported.
enum class Checking { at_compile_time, at_run_time };

struct Cell;

// Immutable: copies share their code, and any number of threads may evaluate at once.
class Program {
 public:
  [[nodiscard]] static std::expected<Program, CompileError> compile(std::string_view source,
                                                                    std::span<const std::string_view> variables,
                                                                    Checking checking = Checking::at_compile_time);

  // `values` go by the position of `variables`. Passing the cost limit is an error that no operator can absorb.
  [[nodiscard]] std::expected<Value, EvalError> evaluate(std::span<const Value> values,
                                                         std::uint64_t cost_limit = default_cost_limit) const;

  // Starts to bring the code into the processor's cache, so that the waits for several programs overlap.
  void prefetch() const;

 private:
  struct Code;
  Program(std::shared_ptr<const Code> code, std::size_t variable_count);

  std::shared_ptr<const Code> code_;
  // Kept here so that evaluating need not fetch `code_` first.
  const Cell* root_;
  std::uint32_t cell_count_;
  std::uint32_t variable_count_;
};

}  // namespace sayso::cel
