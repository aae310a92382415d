#include "json/number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "base/ascii.hpp"
#include "base/text.hpp"

namespace sayso::json {
namespace {

// Below this, every integer is a double and every whole double prints as itself.
constexpr double exact_integer_limit = 0x1p53;
// ECMAScript writes numbers in plain digits between these.
constexpr double smallest_plain = 1e-6;
constexpr double plain_limit = 1e21;

template <class Integer>
std::string digits_if_long(Integer integer) {
  return std::abs(static_cast<double>(integer)) < exact_integer_limit ? "" : std::to_string(integer);
}

}  // namespace

Number::Number(std::int64_t integer) : Number(static_cast<double>(integer), digits_if_long(integer)) {}
Number::Number(std::uint64_t integer) : Number(static_cast<double>(integer), digits_if_long(integer)) {}

std::optional<Number> Number::from_double(double value) {
  if (!std::isfinite(value)) return std::nullopt;
  if (value == 0) return Number(0.0, "");  // -0 is 0.
  // Such a double is written as an integer in plain digits, and must mean what those digits would.
  const bool long_integer = std::abs(value) >= exact_integer_limit && std::abs(value) < plain_limit;
  return Number(value, long_integer ? Decimal::shortest(value)->text() : "");
}

Result<Number> Number::from_token(std::string_view token) {
  const bool plain = std::ranges::none_of(token, [](char sign) { return sign == '.' || sign == 'e' || sign == 'E'; });
  if (plain && token.size() - (token.starts_with('-') ? 1 : 0) > max_integer_digits) {
    return invalid(fmt::format("an integer has more than {} digits", max_integer_digits), "send it as a string");
  }
  double value = 0;
  if (std::from_chars(token.begin(), token.end(), value).ec != std::errc{}) {
    value = std::strtod(std::string(token).c_str(), nullptr);  // Tells underflow from overflow.
  }
  if (plain && std::abs(value) >= exact_integer_limit) return Number(value, std::string(token));
  if (auto number = from_double(value)) return *std::move(number);
  return invalid(fmt::format("the number {} is too large for a double", shortened(token, 40)), "send it as a string");
}

bool Number::fits_double() const { return digits_.empty() || fmt::format("{:.0f}", nearest_) == digits_; }

bool Number::is_integer() const { return std::trunc(nearest_) == nearest_; }

std::optional<std::int64_t> Number::to_int64() const { return parse_integer<std::int64_t>(text()); }

std::optional<std::uint64_t> Number::to_uint64() const { return parse_integer<std::uint64_t>(text()); }

Decimal Number::to_decimal() const {
  return *(digits_.empty() ? Decimal::shortest(nearest_) : Decimal::parse(digits_));
}

std::string Number::text() const {
  if (!digits_.empty()) return digits_;
  const double size = std::abs(nearest_);
  if (size < exact_integer_limit && is_integer()) return std::to_string(static_cast<std::int64_t>(nearest_));
  const Decimal decimal = to_decimal();
  if (size >= smallest_plain && size < plain_limit) return decimal.text();
  const std::string_view digits = decimal.digits();
  return fmt::format("{}{}{}{}e{:+}", decimal.is_negative() ? "-" : "", digits.front(), digits.size() > 1 ? "." : "",
                     digits.substr(1), decimal.exponent() + static_cast<int>(digits.size()) - 1);
}

}  // namespace sayso::json
