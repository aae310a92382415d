#include "net/wire.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/fields.hpp>
#include <ctime>
#include <stdexcept>

#include "base/ascii.hpp"

namespace sayso::net {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using Text = beast::string_view;
using beast::error_code;
using http::field;

constexpr std::size_t max_headers = 128;

Error malformed(std::string cause) { return {Code::invalid_request, std::move(cause), "send valid HTTP/1.1", {}}; }

Error body_too_large(std::size_t max_bytes) {
  return {Code::too_large, fmt::format("the body is over the limit of {} bytes", max_bytes), "send less", {}};
}

class Parser final : public http::basic_parser<true> {
 public:
  Parser() {
    header_limit(max_head_bytes);
    body_limit(boost::none);
  }

  Head head;
  Terms terms;
  std::size_t head_bytes = 0;
  std::string body;
  std::optional<std::size_t> max_body_bytes;  // Set while the body is kept.
  std::optional<Error> refusal;

 private:
  void refuse(Error error, error_code& stop) {
    refusal = std::move(error);
    stop = http::error::bad_value;
  }

  void on_request_impl(http::verb verb, Text method, Text target, int version, error_code&) override {
    head.method = method;
    head.target = target;
    head.headers.reserve(8);
    terms.head_only = verb == http::verb::head;
    is_http_1_0_ = version == 10;
  }

  void on_field_impl(field known, Text name, Text value, error_code& stop) override {
    if (is_header_done()) return;  // A trailer is not a header.
    if (head.headers.size() == max_headers) {
      return refuse(malformed(fmt::format("the request has more than {} headers", max_headers)), stop);
    }
    // A proxy and this server could each believe a different one.
    if ((known == field::authorization || known == field::host) && head.find(name)) {
      return refuse(malformed(fmt::format("the {} header is repeated", std::string_view(to_string(known)))), stop);
    }
    if (known == field::transfer_encoding && (is_http_1_0_ || !beast::iequals(value, "chunked"))) {
      return refuse(malformed("the only Transfer-Encoding understood is HTTP/1.1's chunked"), stop);
    }
    if (known == field::expect) terms.expects_continue = !is_http_1_0_ && beast::iequals(value, "100-continue");
    head.headers.emplace_back(name, value);
  }

  void on_header_impl(error_code&) override { terms.keep_alive = keep_alive(); }

  void on_chunk_header_impl(std::uint64_t size, Text, error_code& stop) override {
    if (max_body_bytes && size > *max_body_bytes - body.size()) refuse(body_too_large(*max_body_bytes), stop);
  }

  std::size_t on_body_impl(Text bytes, error_code&) override {
    if (max_body_bytes) body.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& stop) override {
    return on_body_impl(bytes, stop);
  }

  void on_response_impl(int, Text, int, error_code&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  bool is_http_1_0_ = false;
};

Text date_now() {
  thread_local std::time_t formatted_at = 0;
  thread_local std::array<char, 32> text{};
  if (const std::time_t now = std::time(nullptr); now != formatted_at) {
    std::tm parts{};
    std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
    formatted_at = now;
  }
  return text.data();
}

void add_header(http::fields& fields, std::string_view name, std::string value) {
  if (!is_word(name, "-")) throw std::invalid_argument("a reply's header is misnamed");
  std::ranges::replace_if(value, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  fields.insert(name, value);
}

}  // namespace

std::optional<std::string_view> Head::find(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (beast::iequals(key, name)) return value;
  }
  return std::nullopt;
}

std::optional<std::string_view> bearer_token(std::string_view authorization) {
  constexpr std::string_view scheme = "Bearer ";
  const std::size_t start = authorization.find_first_not_of(' ', scheme.size());
  if (start == std::string_view::npos || !beast::iequals(authorization.substr(0, scheme.size()), scheme))
    return std::nullopt;
  return authorization.substr(start);
}

struct RequestReader::State {
  std::optional<Parser> parser{std::in_place};
};

RequestReader::RequestReader() : state_(std::make_unique<State>()) {}
RequestReader::~RequestReader() = default;

void RequestReader::begin_request() { state_->parser.emplace(); }

Result<std::size_t> RequestReader::feed(std::string_view bytes) {
  Parser& parser = *state_->parser;
  if (parser.refusal) return std::unexpected(*parser.refusal);
  if (bytes.empty() || parser.is_done()) return 0;

  const bool in_head = !parser.is_header_done();
  parser.eager(!in_head);
  error_code problem;
  const std::size_t taken = parser.put(boost::asio::const_buffer(bytes.data(), bytes.size()), problem);
  if (parser.refusal) return std::unexpected(*parser.refusal);

  // Beast limits only what it is offered at one time, and a chunk's size line and the trailers not at all.
  const bool needs_more = problem == http::error::need_more;
  const std::size_t held_back = needs_more ? bytes.size() - taken : 0;
  if (in_head) parser.head_bytes += taken;
  if (problem == http::error::header_limit || held_back + (in_head ? parser.head_bytes : 0) > max_head_bytes) {
    parser.refusal = {Code::invalid_request,
                      fmt::format("the request's headers are over the limit of {} bytes", max_head_bytes),
                      "send fewer or shorter ones",
                      {}};
  } else if (problem && !needs_more) {
    parser.refusal = malformed(fmt::format("the request is malformed ({})", problem.message()));
  }
  if (parser.refusal) return std::unexpected(*parser.refusal);
  return taken;
}

bool RequestReader::has_head() const { return state_->parser->is_header_done(); }

Head RequestReader::take_head() { return std::move(state_->parser->head); }

Terms RequestReader::terms() const { return state_->parser->terms; }

Result<> RequestReader::keep_body(std::size_t max_bytes) {
  const std::uint64_t size = body_bytes_left().value_or(0);
  if (size > max_bytes) return std::unexpected(body_too_large(max_bytes));
  state_->parser->max_body_bytes = max_bytes;
  state_->parser->body.reserve(size);
  return {};
}

std::string RequestReader::take_body() {
  state_->parser->max_body_bytes.reset();
  return std::exchange(state_->parser->body, {});
}

std::optional<std::uint64_t> RequestReader::body_bytes_left() const {
  const auto left = state_->parser->content_length_remaining();
  return left ? std::optional(*left) : std::nullopt;
}

bool RequestReader::is_done() const { return state_->parser->is_done() && !state_->parser->refusal; }

std::string reply_bytes(const Response& response, Terms terms) {
  if (response.status < 200 || response.status > 599) throw std::invalid_argument("a reply's status is out of range");
  const bool may_have_body = response.status != 204 && response.status != 304;

  http::fields fields;
  if (!response.content_type.empty()) add_header(fields, "Content-Type", response.content_type);
  for (const auto& [name, value] : response.headers) {
    const field known = http::string_to_field(name);
    const bool frames =
        known == field::content_length || known == field::transfer_encoding || known == field::connection;
    if (!frames) add_header(fields, name, value);
  }
  const auto by_default = [&](Text name, Text value) {
    if (response.headers.empty() || fields.count(name) == 0) fields.insert(name, value);
  };
  by_default("Date", date_now());
  by_default("Cache-Control", "no-store");
  by_default("X-Content-Type-Options", "nosniff");
  if (may_have_body && !terms.streamed) fields.insert(field::content_length, std::to_string(response.body.size()));
  fields.insert(field::connection, terms.keep_alive ? "keep-alive" : "close");

  const std::string_view body = may_have_body && !terms.head_only ? response.body : std::string_view();
  const http::fields::writer head(fields, 11, static_cast<unsigned>(response.status));
  std::string bytes;
  bytes.reserve(256 + body.size());
  for (const auto part : beast::buffers_range(head.get()))
    bytes.append(static_cast<const char*>(part.data()), part.size());
  bytes += body;
  return bytes;
}

}  // namespace sayso::net
