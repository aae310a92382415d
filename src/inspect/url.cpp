#include "inspect/url.hpp"

#include <algorithm>
#include <boost/url/parse.hpp>
#include <cctype>

#include "base/ascii.hpp"
#include "base/text.hpp"

namespace sayso::inspect {
namespace {

// Empty where the text does not begin with `SCHEME://`.
std::string scheme_of(std::string_view url) {
  const std::size_t end = url.find_first_of(":/?#@");
  return end != std::string_view::npos && url.substr(end).starts_with("://") ? lower_ascii(url.substr(0, end)) : "";
}

// Resolvers read `2130706433` and `0x7f.1` as addresses, which a rule on the host would not recognise.
bool is_plain_name(std::string_view name) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != std::string_view::npos)
    return false;
  const std::string_view last = name.substr(name.rfind('.') + 1);
  return !last.empty() && !last.starts_with("0x") && last.find_first_not_of("0123456789") != std::string_view::npos;
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "[::1]" || host == "0.0.0.0" ||
         (host.starts_with("127.") && host.find_first_not_of("0123456789.") == std::string_view::npos);
}

}  // namespace

std::optional<std::string> host_of(std::string_view url) {
  if (const std::string scheme = scheme_of(url); !scheme.empty()) url.remove_prefix(scheme.size() + 3);
  // Only the authority is parsed, since real paths and queries hold characters that RFC 3986 forbids.
  const std::string origin = "http://" + std::string(url.substr(0, url.find_first_of("/?#")));
  const auto parsed = boost::urls::parse_uri(origin);
  // Boost.URL 1.81 takes whatever follows a host for a path, even the end of `127.0.0.1.example.com`.
  if (!parsed || !parsed->encoded_path().empty()) return std::nullopt;
  if (parsed->host_type() == boost::urls::host_type::ipv4) return parsed->host_ipv4_address().to_string();
  if (parsed->host_type() == boost::urls::host_type::ipv6) return '[' + parsed->host_ipv6_address().to_string() + ']';
  std::string name = lower_ascii({parsed->encoded_host().data(), parsed->encoded_host().size()});
  if (name.ends_with('.')) name.pop_back();
  return is_plain_name(name) ? std::optional(name) : std::nullopt;
}

void inspect_url(std::string_view url, Kind kind, Report& report, std::string by) {
  const bool is_file = lower_ascii(url.substr(0, 5)) == "file:";
  if (is_file && url.substr(5).starts_with("///") && url.find_first_of("%?#\\") == std::string_view::npos) {
    report.add_path(kind == Kind::fetch ? Kind::read : Kind::write, {.text = url.substr(7)}, std::move(by));
  } else if (auto host = is_file ? std::nullopt : host_of(url)) {
    const Place place = is_loopback(*host) ? Place::loopback : Place::network;
    // Schemes such as gopher and dict let a URL speak any protocol.
    static constexpr std::array<std::string_view, 6> fetching{"", "http", "https", "ftp", "git", "ssh"};
    if (kind == Kind::fetch && std::ranges::count(fetching, scheme_of(url)) == 0) kind = Kind::send;
    report.add({kind, *std::move(host), place, std::move(by), {}});
  } else {
    // The URL may hold a password, and findings go into notifications.
    report.add({.kind = Kind::opaque, .target = "a URL", .by = std::move(by), .detail = "what it names is unclear"});
  }
}

}  // namespace sayso::inspect
