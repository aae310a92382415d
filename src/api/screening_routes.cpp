// Screening, masking and unmasking text, and restoring a tool's arguments.
#include <algorithm>

#include "api/call.hpp"
#include "api/params.hpp"
#include "api/remote_screening.hpp"
#include "gate/screening.hpp"
#include "screen/content.hpp"
#include "screen/wrap.hpp"

namespace sayso::api {
namespace {

using gate::Access;
using gate::Work;
using policy::Author;
using screen::Response;

// Each costs the detectors a pass of its own.
constexpr std::size_t max_screened_texts = 200'000;

struct ScreenOrder {
  gate::Origin origin;
  json::Value content;
  std::optional<json::Value> data;  // Treated as the content is, but never wrapped.
  screen::Lookalikes lookalikes = screen::Lookalikes::mask;
  bool only_masks = false;
  bool masks = true;
  std::optional<bool> wraps;
};

Result<json::Value> take_content(json::Fields& body) {
  if (auto content = body.take("content")) return *std::move(content);
  return invalid("the body has no \"content\"", "send the text, or any JSON that holds texts");
}

Result<std::optional<bool>> take_switch(json::Fields& body, std::string_view key) {
  const json::Value value = body.take(key).value_or(nullptr);
  if (value.is_null()) return std::nullopt;
  if (value.if_bool() != nullptr) return value.as_bool();
  return invalid(in_quotes(key) + " is " + std::string(describe(value.kind())), "write true or false, or leave it out");
}

Result<ScreenOrder> take_screen_order(json::Fields& body) {
  ScreenOrder order{.origin = {.session = SAYSO_TRY(take_name(body, "session"))}};
  order.content = SAYSO_TRY(take_content(body));
  if (SAYSO_TRY(body.optional_bool("keep_placeholders"))) order.lookalikes = screen::Lookalikes::keep;
  return order;
}

json::Array screening_findings_json(const screen::Examination& examined) {
  json::Array findings;
  for (const auto& [type, count] : examined.values())
    findings.emplace_back(json::Object{{"count", count}, {"type", type}});
  for (const std::string_view sign : screen::signs.all) {
    const auto count = std::ranges::count(examined.injections(), screen::signs.parse(sign), &screen::Injection::sign);
    if (count > 0) findings.emplace_back(json::Object{{"count", count}, {"kind", sign}, {"type", "INJECTION"}});
  }
  return findings;
}

json::Value wrapped_content(const json::Value& content, const std::string& tool) {
  if (const std::string* text = content.if_string()) return screen::wrapped(*text, tool);
  if (content.if_array() == nullptr) return content;
  json::Array items = content.as_array();
  for (json::Value& item : items) {
    if (item.if_string() != nullptr) item = wrapped_content(item, tool);
  }
  return items;
}

// `screened.content` is the pair of the content and the data, or null.
json::Object screened_json(const ScreenOrder& order, const gate::Passing& passing, const gate::Screened& screened) {
  const json::Array pair = screened.content.is_null() ? json::Array(2) : screened.content.as_array();
  const bool wraps = order.origin.author == Author::tool && order.wraps.value_or(passing.screening->wrap);
  json::Object shown{{"content", wraps ? wrapped_content(pair[0], order.origin.tool.value_or("a tool")) : pair[0]},
                     {"failed_open", passing.failed_open},
                     {"findings", screening_findings_json(passing.examined)}};
  if (order.only_masks) return shown;
  shown.merge({{"action", screened.response == Response::allow ? "pass" : screen::responses.of(screened.response)},
               {"enabled", true},
               {"reason", screened.reason}});
  if (order.data) shown.set("data", pair[1]);
  return shown;
}

void answer_without_screening(Call& call, const ScreenOrder& order) {
  if (order.only_masks)
    return call.refuse(invalid("the policy has no screening", "add `screening: true` to it").error());
  json::Object shown{{"action", "pass"},          {"content", order.content},
                     {"enabled", false},          {"failed_open", json::Array()},
                     {"findings", json::Array()}, {"reason", nullptr}};
  if (order.data) shown.set("data", *order.data);
  call.reply(shown);
}

// The detectors run before the transaction, so that neither a long text nor a slow service holds up the store.
void screen_by(Call& call, ScreenOrder order, const std::shared_ptr<const policy::Screening>& screening) {
  if (!screening) return answer_without_screening(call, order);
  const Response to_injection = order.only_masks ? Response::allow : screening->to_injection_by(order.origin.author);
  json::Value pair = json::Array{std::move(order.content), order.data};
  std::vector<std::string> texts = screen::texts_in(pair);
  if (texts.size() > max_screened_texts) {
    return call.refuse(
        fail(Code::too_large, "the content has over 200,000 strings and keys", "screen less at a time").error());
  }
  const bool is_reply = order.origin.author == Author::model;
  ask_remote(call, is_reply && to_injection == Response::allow ? std::vector<std::string>() : screening->remote,
             std::move(texts),
             [order = std::move(order), pair = std::move(pair), screening, to_injection, is_reply](
                 Call& asker, const std::vector<std::string>&, screen::Opinions opinions) mutable {
               // A reply may name people and places of which the model knows.
               for (screen::Opinion& opinion : opinions.of_texts) {
                 if (is_reply) opinion.spans.clear();
               }
               screen::Examination examined(std::move(pair),
                                            {screening->detectors, screening->masked, to_injection, order.lookalikes},
                                            opinions.of_texts);
               const auto passing =
                   std::make_shared<const gate::Passing>(order.origin, screening, std::move(examined), to_injection,
                                                         order.masks, std::move(opinions.failed_open));
               const bool will_write = !is_reply && passing->examined.hides_a_value();
               asker.run(
                   will_write ? Access::write : Access::read,
                   [passing](Work& work) { return gate::screen_content(work, *passing); },
                   [passing, order = std::move(order)](Call& done, const gate::Screened& screened) {
                     done.reply(screened_json(order, *passing, screened));
                   });
             });
}

Result<> carry_out(Call& call, ScreenOrder order) {
  using Chosen = std::shared_ptr<const policy::Screening>;
  call.run(
      Access::read, [](Work& work) -> Result<Chosen> { return work.config->policy().screening; },
      [order = std::move(order)](Call& asker, const Chosen& screening) mutable {
        screen_by(asker, std::move(order), screening);
      });
  return {};
}

Result<> screen_text(Call& call) {
  json::Fields body =
      SAYSO_TRY(call.fields({"session", "source", "content", "data", "tool", "mask", "wrap", "keep_placeholders"}));
  ScreenOrder order = SAYSO_TRY(take_screen_order(body));
  order.origin.author = SAYSO_TRY(body.choice("source", policy::authors));
  order.origin.tool = SAYSO_TRY(body.optional_string("tool", Action::max_name_bytes));
  if (order.origin.tool) SAYSO_TRY(Action::check_name("tool", *order.origin.tool));
  order.data = body.take("data");
  order.masks = SAYSO_TRY(take_switch(body, "mask")).value_or(true);
  order.wraps = SAYSO_TRY(take_switch(body, "wrap"));
  if (order.origin.author == Author::model) order.lookalikes = screen::Lookalikes::keep;
  return carry_out(call, std::move(order));
}

Result<> mask_text(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"session", "content", "keep_placeholders"}));
  ScreenOrder order = SAYSO_TRY(take_screen_order(body));
  order.only_masks = true;
  return carry_out(call, std::move(order));
}

Result<> unmask_text(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"session", "content", "more"}));
  std::string session = SAYSO_TRY(take_name(body, "session"));
  json::Value content = SAYSO_TRY(take_content(body));
  const bool has_more = SAYSO_TRY(body.optional_bool("more"));
  if (has_more && content.if_string() == nullptr)
    return invalid("only a string can be a piece of a stream", "send the text alone, or leave \"more\" out");
  return call.answer(
      Access::read,
      [session = std::move(session), content = std::move(content), has_more](Work& work) {
        return gate::unmask(work, session, content, has_more);
      },
      [](const Call&, const screen::Unmasked& unmasked) {
        return json::Object{{"content", unmasked.content},
                            {"rest", unmasked.rest},
                            {"unknown", json::Array(unmasked.unknown.begin(), unmasked.unknown.end())}};
      });
}

Result<> restore_arguments(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"session", "tool", "args"}));
  std::string session = SAYSO_TRY(take_name(body, "session"));
  std::string tool = SAYSO_TRY(take_name(body, "tool"));
  json::Value args = SAYSO_TRY(body.object("args"));
  return call.answer(
      Access::read,
      [session = std::move(session), tool = std::move(tool), args = std::move(args)](Work& work) {
        return gate::restore(work, session, tool, args);
      },
      [](const Call&, const gate::Restoring& restored) {
        if (!restored) return json::Object{{"args", nullptr}, {"reason", restored.error()}, {"restored", 0}};
        return json::Object{{"args", restored->args}, {"reason", nullptr}, {"restored", restored->count}};
      });
}

}  // namespace

std::span<const Route> screening_routes() {
  static const std::vector<Route> routes{
      {"POST", "/v1/screen", "screen", Audience::agent, screen_text, {}},
      {"POST", "/v1/mask", "mask", Audience::agent, mask_text, {}},
      {"POST", "/v1/unmask", "unmask", Audience::agent, unmask_text, {}},
      {"POST", "/v1/restore", "restore", Audience::agent, restore_arguments, {}},
  };
  return routes;
}

}  // namespace sayso::api
