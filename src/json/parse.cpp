#include "json/parse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/basic_parser_impl.hpp>
#include <iterator>
#include <limits>

#include "base/text.hpp"

namespace sayso::json {
namespace {

using boost::json::error_code;
using Piece = boost::json::string_view;

// Builds a Value from Boost.JSON's tokens. Numbers are read again from their text, because Boost misrounds them.
class Builder {
 public:
  static constexpr std::size_t max_object_size = std::numeric_limits<std::size_t>::max();
  static constexpr std::size_t max_array_size = max_object_size;
  static constexpr std::size_t max_key_size = max_object_size;
  static constexpr std::size_t max_string_size = max_object_size;

  std::optional<Error> refusal;
  Value take_document() { return std::move(values_.back()); }

  bool on_document_begin(error_code&) {
    values_.reserve(16);
    keys_.reserve(16);
    return true;
  }
  static bool on_document_end(error_code&) { return true; }
  static bool on_array_begin(error_code&) { return true; }
  static bool on_object_begin(error_code&) { return true; }
  static bool on_comment_part(Piece, error_code&) { return true; }
  static bool on_comment(Piece, error_code&) { return true; }

  bool on_array_end(std::size_t count, error_code&) {
    const auto first = values_.end() - static_cast<std::ptrdiff_t>(count);
    Array items(std::make_move_iterator(first), std::make_move_iterator(values_.end()));
    values_.erase(first, values_.end());
    return push(std::move(items));
  }

  bool on_object_end(std::size_t count, error_code& problem) {
    std::vector<Member> members;
    members.reserve(count);
    for (std::size_t back = count; back > 0; --back) {
      members.push_back({std::move(keys_[keys_.size() - back]), std::move(values_[values_.size() - back])});
    }
    keys_.resize(keys_.size() - count);
    values_.resize(values_.size() - count);
    return push_checked(Object::from_members(std::move(members)), problem);
  }

  bool on_key_part(Piece piece, std::size_t, error_code&) { return hold(piece); }
  bool on_string_part(Piece piece, std::size_t, error_code&) { return hold(piece); }
  bool on_number_part(Piece piece, error_code&) { return hold(piece); }

  bool on_key(Piece piece, std::size_t, error_code&) {
    keys_.push_back(finish(piece));
    return true;
  }
  bool on_string(Piece piece, std::size_t, error_code&) { return push(finish(piece)); }
  bool on_int64(std::int64_t, Piece piece, error_code& problem) { return on_number(piece, problem); }
  bool on_uint64(std::uint64_t, Piece piece, error_code& problem) { return on_number(piece, problem); }
  bool on_double(double, Piece piece, error_code& problem) { return on_number(piece, problem); }
  bool on_bool(bool truth, error_code&) { return push(truth); }
  bool on_null(error_code&) { return push(nullptr); }

 private:
  bool hold(Piece piece) {
    held_.append(piece.data(), piece.size());
    return true;
  }

  std::string finish(Piece last) {
    if (held_.empty()) return last;
    hold(last);
    return std::exchange(held_, {});
  }

  bool on_number(Piece piece, error_code& problem) { return push_checked(Number::from_token(finish(piece)), problem); }

  bool push(Value value) {
    values_.push_back(std::move(value));
    return true;
  }

  template <class T>
  bool push_checked(Result<T> result, error_code& problem) {
    if (result) return push(*std::move(result));
    refusal = std::move(result).error();
    problem = boost::json::error::syntax;
    return false;
  }

  std::vector<Value> values_;
  std::vector<std::string> keys_;
  std::string held_;
};

std::unexpected<Error> explain(const error_code& problem, std::string_view text, std::size_t offset,
                               std::size_t max_depth) {
  using boost::json::error;
  if (problem == error::too_deep) {
    return invalid(fmt::format("the JSON nests more than {} levels deep", max_depth), "flatten it");
  }
  if (const auto bad = first_invalid_utf8(text)) {
    return invalid(fmt::format("byte {} of the JSON is not valid UTF-8", *bad + 1), "encode the text as UTF-8");
  }
  const std::string_view before = text.substr(0, offset);
  const std::string place = fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                                        count_code_points(before.substr(before.rfind('\n') + 1)) + 1);
  if (problem == error::illegal_leading_surrogate || problem == error::illegal_trailing_surrogate ||
      problem == error::expected_utf16_escape) {
    return invalid(fmt::format("the JSON has half of a surrogate pair at {}", place), "send whole characters");
  }
  return invalid(fmt::format("the text is not JSON at {} ({})", place, problem.message()),
                 "send one complete JSON value");
}

}  // namespace

Result<Value> parse(std::string_view text, std::size_t max_depth) {
  text = without_bom(text);
  boost::json::parse_options options;
  options.max_depth = max_depth;
  boost::json::basic_parser<Builder> parser(options);
  error_code problem;
  const std::size_t read = parser.write_some(false, text.data(), text.size(), problem);
  if (auto& refusal = parser.handler().refusal) return std::unexpected(*std::move(refusal));
  if (!problem && read < text.size()) problem = boost::json::error::extra_data;
  if (problem) return explain(problem, text, read, max_depth);
  return parser.handler().take_document();
}

}  // namespace sayso::json
