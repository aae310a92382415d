#include "net/url.hpp"

#include <curl/curl.h>

#include <memory>

#include "base/ascii.hpp"

namespace sayso::net {

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) != CURLUE_OK) return std::nullopt;
  const auto part = [&](CURLUPart which) -> std::optional<std::string> {
    char* bytes = nullptr;
    if (curl_url_get(url.get(), which, &bytes, CURLU_NO_DEFAULT_PORT) != CURLUE_OK) return std::nullopt;
    return std::unique_ptr<char, decltype(&curl_free)>(bytes, curl_free).get();
  };
  return Url{.scheme = part(CURLUPART_SCHEME).value_or(""),
             .host = lower_ascii(part(CURLUPART_HOST).value_or("")),
             .port = part(CURLUPART_PORT),
             .path = part(CURLUPART_PATH).value_or(""),
             .has_extras =
                 part(CURLUPART_USER) || part(CURLUPART_PASSWORD) || part(CURLUPART_QUERY) || part(CURLUPART_FRAGMENT)};
}

}  // namespace sayso::net
