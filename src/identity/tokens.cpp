#include "identity/tokens.hpp"

#include <fmt/format.h>

#include "net/exchange.hpp"

namespace sayso::identity {

Token new_token(std::string_view kind) {
  std::string secret = fmt::format("sayso_{}_{}", kind, to_base64(random_bytes(32), Base64::url_unpadded));
  const Digest digest = Digest::of(secret);
  return {std::move(secret), digest};
}

Result<Digest> bearer_of(std::string_view authorization) {
  if (const auto token = net::bearer_token(authorization)) return Digest::of(*token);
  return fail(Code::unauthenticated, "the request has no token", "send the header Authorization: Bearer TOKEN");
}

}  // namespace sayso::identity
