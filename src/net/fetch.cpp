#include "net/fetch.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <utility>

#include "net/curl_stop.hpp"
#include "net/url.hpp"

namespace sayso::net {
namespace {

constexpr long connect_timeout_seconds = 10;

struct Sink {
  void pass_head() {
    if (!outbound.on_head || std::exchange(has_passed_head, true)) return;
    outbound.on_head([this](const char* name) -> std::optional<std::string> {
      curl_header* header = nullptr;
      if (curl_easy_header(handle, name, 0, CURLH_HEADER, -1, &header) != CURLHE_OK) return std::nullopt;
      return header->value;
    });
  }

  CURL* handle;
  const Outbound& outbound;
  std::string body;
  bool has_passed_head = false;
};

std::size_t collect(char* bytes, std::size_t /*one*/, std::size_t count, void* into) {
  auto& sink = *static_cast<Sink*>(into);
  sink.pass_head();
  if (sink.outbound.on_body) {
    sink.outbound.on_body({bytes, count});
    return count;
  }
  if (sink.body.size() + count > sink.outbound.max_reply_bytes) return 0;
  sink.body.append(bytes, count);
  return count;
}

Trouble trouble_of(CURLcode failure) {
  switch (failure) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
      return Trouble::unreachable;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return Trouble::untrusted;
    case CURLE_SSL_CONNECT_ERROR:
      return Trouble::not_tls;
    default:
      return Trouble::other;
  }
}

bool is_to_loopback(const std::string& url) {
  const auto parsed = Url::parse(url);
  return parsed && is_loopback_host(parsed->host);
}

}  // namespace

bool is_loopback_host(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

Fetcher::Fetcher() : handle_(curl_easy_init(), curl_easy_cleanup) {}

std::expected<Fetched, FetchError> Fetcher::fetch(const Outbound& outbound) {
  // An empty Expect keeps libcurl from waiting for a "100 Continue" that many servers never send.
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(curl_slist_append(nullptr, "Expect:"),
                                                                            curl_slist_free_all);
  // A setting that libcurl refuses stops the call, rather than sending it without that setting.
  CURLcode outcome = handle_ && headers ? CURLE_OK : CURLE_FAILED_INIT;
  for (const auto& [name, value] : outbound.headers) {
    const std::string line = std::string(name).append(": ").append(value);
    if (line.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) outcome = CURLE_BAD_FUNCTION_ARGUMENT;
    if (outcome == CURLE_OK && curl_slist_append(headers.get(), line.c_str()) == nullptr) outcome = CURLE_OUT_OF_MEMORY;
  }
  const auto set = [&](CURLoption option, auto value) {
    if (outcome == CURLE_OK) outcome = curl_easy_setopt(handle_.get(), option, value);
  };
  Sink sink{.handle = handle_.get(), .outbound = outbound};
  std::array<char, CURL_ERROR_SIZE> detail{};
  set(CURLOPT_URL, outbound.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_CUSTOMREQUEST, outbound.method.c_str());
  if (outbound.method == "POST" || outbound.method == "PUT") {
    set(CURLOPT_POSTFIELDS, outbound.body.empty() ? "" : outbound.body.begin());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(outbound.body.size()));
  }
  set(CURLOPT_HTTPHEADER, headers.get());
  if (outbound.is_sent_once) set(CURLOPT_FRESH_CONNECT, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(outbound.timeout.count()));
  if (is_to_loopback(outbound.url)) set(CURLOPT_NOPROXY, "*");
  if (outbound.ca_file) {
    set(CURLOPT_CAINFO, outbound.ca_file->c_str());
    set(CURLOPT_CAPATH, nullptr);
  }
  set(CURLOPT_NOPROGRESS, 0L);
  set(CURLOPT_XFERINFOFUNCTION, &is_stopped);
  set(CURLOPT_XFERINFODATA, &outbound.stop);
  set(CURLOPT_WRITEFUNCTION, &collect);
  set(CURLOPT_WRITEDATA, &sink);
  set(CURLOPT_ERRORBUFFER, detail.data());
  if (outcome == CURLE_OK) outcome = curl_easy_perform(handle_.get());
  if (outcome == CURLE_OK) sink.pass_head();

  long status = 0;
  curl_off_t wait_seconds = 0;
  if (outcome == CURLE_OK) outcome = curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
  if (outcome == CURLE_OK) outcome = curl_easy_getinfo(handle_.get(), CURLINFO_RETRY_AFTER, &wait_seconds);
  // Forgets the pointers into this frame, and keeps the open connections.
  if (handle_) curl_easy_reset(handle_.get());
  if (outcome != CURLE_OK) {
    return std::unexpected(
        FetchError{trouble_of(outcome), detail.front() != '\0' ? detail.data() : curl_easy_strerror(outcome)});
  }
  Fetched fetched{.status = static_cast<int>(status), .body = std::move(sink.body)};
  constexpr curl_off_t longest_wait_seconds = 86'400;
  if (wait_seconds > 0) fetched.retry_after = std::chrono::seconds(std::min(wait_seconds, longest_wait_seconds));
  return fetched;
}

}  // namespace sayso::net
