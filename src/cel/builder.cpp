#include "cel/builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/result.hpp"
#include "base/text.hpp"
#include "cel/packed.hpp"

namespace sayso::cel {
namespace {

constexpr std::size_t max_height = 200;

Datum logical_not(Workspace& work, Datum operand) {
  return operand.is(Kind::boolean) ? Datum::of_bool(!operand.truth()) : work.mismatch("!", operand);
}

constexpr Function not_operator{"!", Style::global, "*", unary<logical_not>};
constexpr Function minus_operator{"-", Style::global, "*", unary<negate>};

bool is_constant(const Node& node) { return node.op == Op::constant; }

// Such as `string.indexOf(string, int)`.
std::string usage(const Function& function) {
  std::vector<std::string_view> types;
  for (const char parameter : function.parameters) {
    constexpr std::array<std::string_view, 5> spellings{"string", "int", "list", "timestamp", "value"};
    types.push_back(spellings[std::string_view("silt*").find(parameter)]);
  }
  if (function.style == Style::global) return fmt::format("{}({})", function.name, fmt::join(types, ", "));
  return fmt::format("{}.{}({})", types.front(), function.name, fmt::join(types.begin() + 1, types.end(), ", "));
}

}  // namespace

Node Builder::text(std::string content, Kind kind) {
  return {.constant = constants_.keep_text(std::move(content), kind)};
}

Compiled<Node> Builder::finish(std::size_t offset, Node node) {
  for (const Node& child : node.children) {
    node.height = std::max(node.height, child.height + 1);
    node.weight += child.weight;
  }
  if (node.height > max_height) {
    return error_at(offset, fmt::format("more than {} operations are chained or nested", max_height),
                    "split the expression into several rules");
  }
  // A selection stays as it is, in case it turns out to be the argument of `has`.
  if (node.binary != select_field && std::ranges::all_of(node.children, is_constant)) {
    node = {.constant = fold(node, constants_)};  // Even an error is a constant: `||` may absorb it.
  }
  if (constants_.exhausted()) {
    return error_at(offset, "the constants in this expression cost too much to work out", "make them smaller");
  }
  return node;
}

Compiled<Node> Builder::binary(std::size_t offset, BinaryOperator operation, Node left, Node right) {
  return finish(offset, {.op = Op::binary, .children = nodes(std::move(left), std::move(right)), .binary = operation});
}

Compiled<Node> Builder::prefix(const Token& symbol, Node operand) {
  const Function* function = symbol.is("!") ? &not_operator : &minus_operator;
  return finish(symbol.offset, {.op = Op::call, .children = nodes(std::move(operand)), .function = function});
}

Compiled<Node> Builder::call(std::size_t offset, std::string_view name, Style style, std::vector<Node> arguments) {
  const auto function = std::ranges::find_if(all_functions(), [&](const Function& candidate) {
    return candidate.name == name && candidate.style == style && candidate.parameters.size() == arguments.size();
  });
  if (function == all_functions().end()) return unknown_function(offset, name, style);
  if (Node& last = arguments.back();
      function->prepare != nullptr && is_constant(last) && last.constant.is(Kind::string)) {
    last.constant = function->prepare(constants_, last.constant);
    if (last.constant.is_error() && !constants_.exhausted()) {
      return unresolved(offset, std::string(last.constant.text()), std::string(function->remedy));
    }
  }
  return finish(offset, {.op = Op::call, .children = std::move(arguments), .function = &*function});
}

Compiled<> Builder::check_known(std::size_t offset, std::string_view name, Style style) {
  if (std::ranges::count(all_functions(), name, &Function::name) == 0) SAYSO_TRY(unknown_function(offset, name, style));
  return {};
}

std::optional<Node> Builder::find_local(std::string_view name) const {
  const auto local = std::find(locals_.rbegin(), locals_.rend(), name);
  if (local == locals_.rend()) return std::nullopt;
  return Node{.op = Op::local, .slot = static_cast<std::size_t>(local - locals_.rbegin())};
}

std::optional<Node> Builder::find_global(std::string_view name) const {
  if (const auto variable = std::ranges::find(variables_, name); variable != variables_.end()) {
    return Node{.op = Op::variable, .slot = static_cast<std::size_t>(variable - variables_.begin())};
  }
  const std::optional<Kind> type = type_names.parse(name);
  if (!type || *type == Kind::error) return std::nullopt;
  return Node{.constant = Datum::of_type(*type)};
}

Compiled<Node> Builder::unknown_variable(const Token& name) {
  std::vector<std::string_view> known(variables_.begin(), variables_.end());
  known.insert(known.end(), locals_.begin(), locals_.end());
  constexpr std::array<std::string_view, 3> literals{"true", "false", "null"};
  const bool resembles_literal = !closest(name.spelling, known) && closest(name.spelling, literals);
  std::string remedy = resembles_literal ? suggest(name.spelling, literals) : suggest(name.spelling, known);
  if (name.spelling == "not") remedy = R"(did you mean "!"?)";
  auto node =
      unresolved(name.offset, fmt::format("there is no variable {}", in_quotes(name.spelling)), std::move(remedy));
  if (!node)
    node.error().is_stray_name = !closest(name.spelling, known) && !resembles_literal && name.spelling != "not";
  return node;
}

Compiled<Node> Builder::unknown_function(std::size_t offset, std::string_view name, Style style) {
  std::vector<std::string> usages;
  auto known = style == Style::global ? std::vector<std::string_view>{"has"}
                                      : std::vector<std::string_view>{"all", "exists", "exists_one", "map", "filter"};
  for (const Function& function : all_functions()) {
    if (function.name == name) usages.push_back(usage(function));
    if (function.style == style && std::ranges::count(known, function.name) == 0) known.push_back(function.name);
  }
  if (usages.empty()) {
    return unresolved(offset, fmt::format("there is no function {}", in_quotes(name)), suggest(name, known));
  }
  return unresolved(offset, fmt::format("{} does not take these arguments", in_quotes(name)),
                    fmt::format("write {}", fmt::join(usages, " or ")));
}

Compiled<Node> Builder::unresolved(std::size_t offset, std::string cause, std::string remedy) {
  if (checking_ == Checking::at_run_time) return text(std::move(cause), Kind::error);
  return error_at(offset, std::move(cause), std::move(remedy));
}

}  // namespace sayso::cel
