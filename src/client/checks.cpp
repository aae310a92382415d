#include "client/checks.hpp"

#include <fmt/format.h>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "client/request.hpp"

namespace sayso::client {

Result<> check_token(std::string_view token) {
  if (!token.empty() && std::ranges::all_of(token, [](char byte) { return byte > ' ' && byte <= '~'; })) return {};
  return fail(Code::unauthenticated, "the token is empty, or holds a character that no token has",
              "copy it again, without spaces or line breaks");
}

Result<std::string> id_suffix(std::string_view name, std::string_view lister) {
  constexpr std::size_t fewest_digits = 4;
  if (name.size() >= fewest_digits && name.size() <= Request::id_digits && std::ranges::all_of(name, is_hex))
    return lower_ascii(name);
  return invalid(
      fmt::format("{} does not name a request", in_quotes(name)),
      fmt::format("give its id, or at least the last {} digits of it, as `{}` prints", fewest_digits, lister));
}

}  // namespace sayso::client
