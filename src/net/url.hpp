#pragma once

#include <optional>
#include <string>

namespace sayso::net {

// A URL as it is read by the library that would connect to it, so that the two cannot disagree about the host.
struct Url {
  std::string scheme;
  std::string host;                 // In lower case, and IPv6 in brackets.
  std::optional<std::string> port;  // Nothing where it is the scheme's usual one.
  std::string path;
  bool has_extras = false;  // A user, a password, a query or a fragment.

  [[nodiscard]] static std::optional<Url> parse(const std::string& text);

  [[nodiscard]] bool is_http() const { return scheme == "http" || scheme == "https"; }
  [[nodiscard]] std::string origin() const { return scheme + "://" + host + (port ? ':' + *port : ""); }
};

}  // namespace sayso::net
