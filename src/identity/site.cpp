#include "identity/site.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/ascii.hpp"
#include "base/crypto.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "net/fetch.hpp"
#include "net/url.hpp"

namespace sayso::identity {
namespace {

constexpr auto cookie_names = names<Cookie>("session", "oidc", "known");

bool is_address(const std::string& host) {
  in_addr ignored{};
  return host.starts_with('[') || inet_pton(AF_INET, host.c_str(), &ignored) == 1;
}

}  // namespace

Result<Site> Site::at(const std::string& url) {
  const auto parsed = net::Url::parse(url);
  if (!parsed || !parsed->is_http() || visible(url) != url) {
    return invalid(fmt::format("{} is not a URL", in_quotes(url)), "write it like https://sayso.example.com");
  }
  Site site;
  site.is_https_ = parsed->scheme == "https";
  site.host_ = parsed->host;
  site.port_ = parsed->port.value_or(site.is_https_ ? "443" : "80");
  site.origin_ = parsed->origin();
  return site;
}

bool Site::is_private_channel() const { return is_https_ || net::is_loopback_host(host_); }

bool Site::allows_passkeys() const {
  return !is_address(host_) && (is_private_channel() || host_.ends_with(".localhost"));
}

bool Site::answers_to(std::string_view host_header) const {
  if (host_header.starts_with('[')) return true;
  const std::string name = lower_ascii(host_header.substr(0, host_header.find(':')));
  return name == host_ || is_address(name) || (!name.empty() && !name.contains('.'));
}

bool Site::is_alias(std::string_view host_header) const {
  return host_ == "localhost" &&
         std::ranges::any_of(std::array{"127.0.0.1:", "[::1]:", "0.0.0.0:"},
                             [&](const char* address) { return host_header == address + port_; });
}

std::string Site::name_of(Cookie cookie) const {
  // Browsers share cookies between the ports of a host. The prefix keeps sibling hosts from setting ours.
  return fmt::format("{}sayso_{}_{}", is_https_ ? "__Host-" : "", cookie_names.of(cookie), port_);
}

std::optional<std::string_view> Site::find_cookie(Cookie cookie, std::string_view cookie_header) const {
  const std::string start = name_of(cookie) + "=";
  while (!cookie_header.empty()) {
    const std::string_view pair = cookie_header.substr(0, cookie_header.find(';'));
    if (pair.starts_with(start)) return pair.substr(start.size());
    cookie_header.remove_prefix(std::min(cookie_header.find_first_not_of("; ", pair.size()), cookie_header.size()));
  }
  return std::nullopt;
}

std::string Site::set_cookie(Cookie cookie, std::string_view value, Duration lifetime) const {
  // A link from elsewhere still works with Strict, since pages load without the session and then ask for it.
  return fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite={}{}", name_of(cookie), value,
                     lifetime / std::chrono::seconds(1), cookie == Cookie::session ? "Strict" : "Lax",
                     is_https_ ? "; Secure" : "");
}

std::string csrf_token_for(std::string_view session_cookie) {
  return to_base64(bytes_of(sha256({"csrf:", session_cookie})), Base64::url_unpadded);
}

}  // namespace sayso::identity
