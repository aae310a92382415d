#include "client/client.hpp"

#include <fmt/format.h>

#include <tuple>

#include "base/text.hpp"
#include "client/checks.hpp"
#include "client/reply.hpp"
#include "json/canonical.hpp"
#include "net/exchange.hpp"

namespace sayso::client {

Result<json::Value> Client::send(const Call& call) const { return read_reply(SAYSO_TRY(transport_(call))); }

Result<json::Value> Client::get(std::string_view path, const Query& query) const {
  std::string target(path);
  for (const auto& [name, value] : query) {
    if (value) target += fmt::format("{}{}={}", target.contains('?') ? '&' : '?', name, net::url_encoded(*value));
  }
  return send({.method = "GET", .target = std::move(target)});
}

Result<json::Value> Client::post(std::string path, const json::Object& body) const {
  return send({.method = "POST", .target = std::move(path), .body = json::canonical(body)});
}

Result<> Client::walk(std::string_view path, Query query, std::string_view key,
                      const std::function<Result<Walk>(const json::Value&)>& visit) const {
  std::optional<std::string>& cursor = query.emplace_back("cursor", std::nullopt).second;
  for (;;) {
    const json::Value page = SAYSO_TRY(get(path, query));
    if (!page[key].if_array()) return not_the_api(200);
    for (const json::Value& item : page[key].as_array()) {
      if (SAYSO_TRY(visit(item)) == Walk::stop) return {};
    }
    if (page["next"].is_null()) return {};
    if (!page["next"].if_string() || page["next"] == cursor) return not_the_api(200);
    cursor = page["next"].as_string();
  }
}

Result<Request> Client::find_request(std::string_view name) const {
  const std::string digits = SAYSO_TRY(id_suffix(name, "sayso pending"));

  std::vector<Request> found;
  const auto keep = [&](const json::Value& document) -> Result<Walk> {
    found.push_back(SAYSO_TRY(Request::read(document)));
    if (!found.back().id().ends_with(digits)) return not_the_api(200);
    return found.size() > 1 ? Walk::stop : Walk::go_on;
  };
  if (digits.size() == Request::id_digits) {
    const json::Value document = SAYSO_TRY(get("/v1/requests/" + digits));
    std::ignore = SAYSO_TRY(keep(document));
  } else {
    SAYSO_TRY(walk("/v1/requests", {{"suffix", digits}}, "requests", keep));
  }

  if (found.empty()) {
    return fail(Code::not_found, fmt::format("no request that you may see has an id ending in {}", digits),
                "`sayso pending` lists those that are waiting");
  }
  if (found.size() > 1) {
    return invalid(fmt::format("more than one id ends in {}, such as {} and {}", digits, found[0].id(), found[1].id()),
                   "give more of its digits");
  }
  return std::move(found.front());
}

Result<Request> Client::vote(const Request& seen, Vote vote, const std::optional<std::string>& comment,
                             const json::Value& grant) const {
  return change(seen, "votes",
                {{"vote", vote == Vote::approve ? "approve" : "reject"},
                 {"digest", seen.action().digest().text()},
                 {"revision", seen.revision()},
                 {"input", seen["input"].is_null() ? "none" : seen["input"]["digest"]},
                 {"comment", comment},
                 {"grant", grant}});
}

Result<Request> Client::edit(const Request& seen, const json::Object& args,
                             const std::optional<std::string>& comment) const {
  return change(
      seen, "edits",
      {{"digest", seen.action().digest().text()}, {"revision", seen.revision()}, {"args", args}, {"comment", comment}});
}

Result<Request> Client::answer(const Request& seen, const json::Value& value) const {
  return change(seen, "answer",
                {{"digest", seen.action().digest().text()}, {"revision", seen.revision()}, {"value", value}});
}

Result<Request> Client::cancel(const Request& request) const { return change(request, "cancel", {}); }

Result<Request> Client::lift(const Request& request) const { return change(request, "lift", {}); }

Result<Request> Client::resolve(const Request& request, std::string_view status, std::string_view comment) const {
  return change(request, "resolve", {{"status", status}, {"comment", comment}});
}

Result<Request> Client::change(const Request& request, std::string_view verb, const json::Object& body) const {
  return Request::read(SAYSO_TRY(post(fmt::format("/v1/requests/{}/{}", request.id(), verb), body)));
}

}  // namespace sayso::client
