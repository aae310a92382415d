#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/api.hpp"
#include "api/route.hpp"
#include "json/fields.hpp"

namespace sayso::api {

inline constexpr std::size_t max_comment_bytes = std::size_t{64} << 10U;
inline constexpr std::size_t max_checkpoint_bytes = std::size_t{1} << 20U;

// One exchange on its way through a route: token, then body, then the handler.
class Call : public std::enable_shared_from_this<Call> {
 public:
  Call(const Services& all, std::shared_ptr<net::Exchange> http) : services(all), exchange(std::move(http)) {}

  const Services& services;
  const std::shared_ptr<net::Exchange> exchange;

  void begin(const Route& route, std::string subject, net::Pairs query, std::optional<gate::Caller> caller);

  // Not for routes open to anyone.
  [[nodiscard]] const approval::Principal& principal() const { return *principal_; }
  // The channel that a vote made on this call comes by, where it is not a token.
  [[nodiscard]] const std::optional<std::string>& via() const { return via_; }
  // The digest of the cookie, where that is what the caller is known by.
  [[nodiscard]] const std::optional<Digest>& cookie() const { return caller_->cookie(); }
  [[nodiscard]] const std::string& subject() const { return subject_; }
  [[nodiscard]] std::string take_body() { return std::move(body_); }
  // The body as a JSON object with no field but those known. No body at all reads as {}.
  [[nodiscard]] Result<json::Fields> fields(const std::vector<std::string_view>& known);

  [[nodiscard]] std::optional<std::string> param(std::string_view name) const;
  // A whole number from `low` to `high`; required unless there is a `fallback`.
  [[nodiscard]] Result<std::int64_t> integer_param(std::string_view name, std::int64_t low, std::int64_t high,
                                                   std::optional<std::int64_t> fallback = std::nullopt) const;
  [[nodiscard]] Result<std::int64_t> page_limit() const { return integer_param("limit", 1, 500, 100); }
  template <class Enum, std::size_t Count>
  [[nodiscard]] Result<std::optional<Enum>> choice_param(std::string_view name,
                                                         const Names<Enum, Count>& choices) const {
    const auto word = param(name);
    if (!word) return std::nullopt;
    if (const auto chosen = choices.parse(*word)) return chosen;
    return invalid(in_quotes(name) + " cannot be " + in_quotes(*word), suggest(*word, choices.all));
  }

  // Runs the use case. Once it has committed or failed, `then(call, result)` runs on the connection's thread.
  template <class UseCase, class Then>
  void attempt(gate::Access access, UseCase use_case, Then then) {
    auto done = [self = shared_from_this(), then = std::move(then)](auto answer) mutable {
      net::Exchange& connection = *self->exchange;
      connection.post(
          [self, then = std::move(then), answer = std::move(answer)]() mutable { then(*self, std::move(answer)); });
    };
    if (access == gate::Access::write) return services.gate.run(access, *caller_, std::move(use_case), std::move(done));
    services.gate.add_to(reads_of_this_turn(), *caller_, std::move(use_case), std::move(done));
  }

  // The same, but an error is sent, and `then` gets only a value.
  template <class UseCase, class Then>
  void run(gate::Access access, UseCase use_case, Then then) {
    attempt(access, std::move(use_case), [then = std::move(then)](Call& call, auto answer) mutable {
      if (!answer) return call.refuse(std::move(answer).error());
      then(call, *std::move(answer));
    });
  }

  // The same, replying with what `render(call, value)` gives.
  template <class UseCase, class Render>
  Result<> answer(gate::Access access, UseCase use_case, Render render) {
    run(access, std::move(use_case),
        [render = std::move(render)](Call& call, const auto& value) { call.reply(render(call, value)); });
    return {};
  }

  // For a use case that gives the reply itself.
  template <class UseCase>
  Result<> answer(gate::Access access, UseCase use_case) {
    run(access, std::move(use_case), [](Call& call, const json::Object& body) { call.reply(body); });
    return {};
  }

  void reply(const json::Object& body);
  void reply_json(std::string text);
  void respond(net::Response response) { send(std::move(response), nullptr); }
  void refuse(Error error);

 private:
  [[nodiscard]] gate::Gate::Reads& reads_of_this_turn();
  void admit_anyone();
  [[nodiscard]] Result<gate::Caller> identify();
  void admit(std::shared_ptr<const approval::Principal> principal);
  void read_body();
  void send(net::Response response, const Error* error);

  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  const Route* route_ = nullptr;
  std::string subject_;
  net::Pairs query_;
  std::string body_;
  std::optional<std::string> via_;
  std::optional<gate::Caller> caller_;
  std::shared_ptr<const approval::Principal> principal_;
};

}  // namespace sayso::api
