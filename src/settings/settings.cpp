#include "settings/settings.hpp"

#include <fmt/format.h>

#include <boost/url/parse.hpp>

#include "base/ascii.hpp"
#include "net/fetch.hpp"

namespace sayso::settings {

using yaml::Node;

void expect_version(const Node& root) {
  if (const Node& version = root.require("version"); version.string() != "1") {
    version.refuse(fmt::format("version {} is not known", in_quotes(version.text)), "write version: 1");
  }
}

std::int64_t whole_number(const Node& node, std::int64_t most) {
  const std::string& text = node.string();
  if (const auto number = parse_integer<std::int64_t>(text); number >= 1 && number <= most) return *number;
  node.refuse(fmt::format("{} cannot be {}", node.key, in_quotes(text)),
              fmt::format("give a number from 1 to {}", most));
}

Duration period(const Node& node) {
  if (node.duration() <= Duration::zero()) node.refuse("this period is zero", "give at least 1s");
  return node.duration();
}

// No message quotes the node, since the secret itself may have been pasted there.
std::string secret(const Node& node, const std::filesystem::path& folder) {
  constexpr std::size_t max_secret_bytes = 8192;
  const Node* variable = node.find("env");
  const Node* file = node.find("file");
  if (node.children.size() != 1 || (variable == nullptr && file == nullptr)) {
    node.refuse("a secret is never written in this file", "write {env: VARIABLE} or {file: PATH}");
  }
  std::optional<std::string> text;
  if (variable != nullptr) {
    text = environment(variable->string().c_str());
    if (!text) variable->refuse("this variable is unset or empty", "set it in the server's environment");
  } else {
    auto read = read_file(absolute(folder / file->string()), max_secret_bytes);
    if (!read) file->refuse("this file cannot be read, or is too long", "give its path from this file's folder");
    text = without_bom(*read);
  }
  text->erase(text->find_last_not_of(" \t\r\n") + 1);
  if (text->empty() || visible(*text) != *text) {
    node.refuse("this secret is not one line of UTF-8 text", "save the secret alone, as UTF-8");
  }
  return *std::move(text);
}

Result<> check_url(const std::string& url, PlainHttp plain_http) {
  const auto parsed = boost::urls::parse_uri(url);
  // Boost.URL 1.81 takes whatever follows a host for a path, even the end of `127.0.0.1.example.com`.
  if (!parsed || parsed->encoded_host().empty() || !(parsed->encoded_path().empty() || parsed->is_path_absolute())) {
    return invalid("this does not give a URL",
                   "write it like https://example.com/path, with special characters encoded");
  }
  const bool may_be_plain = plain_http == PlainHttp::anywhere || net::is_loopback_host(parsed->host());
  if (parsed->scheme_id() != boost::urls::scheme::https &&
      (parsed->scheme_id() != boost::urls::scheme::http || !may_be_plain)) {
    return invalid("this URL is not https", "use https; only a server on this machine may do without");
  }
  return {};
}

std::string checked_url(const Node& node, std::string url, PlainHttp plain_http) {
  if (const Result<> usable = check_url(url, plain_http); !usable)
    node.refuse(usable.error().cause, usable.error().remedy);
  return url;
}

}  // namespace sayso::settings
