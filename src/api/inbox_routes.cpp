// Finding requests, and what an approver reads beside one.
#include "api/params.hpp"
#include "api/queue_stream.hpp"
#include "api/request_json.hpp"
#include "gate/browse.hpp"
#include "gate/inputs.hpp"

namespace sayso::api {
namespace {

using gate::Access;
using gate::Work;

Result<> give_input(Call& call) {
  json::Fields body = SAYSO_TRY(call.fields({"session", "text"}));
  std::string session = SAYSO_TRY(take_name(body, "session"));
  std::string text = SAYSO_TRY(body.string("text", max_comment_bytes));
  return call.answer(Access::write,
                     [session = std::move(session), text = std::move(text)](Work& work) -> Result<json::Object> {
                       json::Object shown{{"digest", SAYSO_TRY(gate::give_input(work, session, text)).text()}};
                       if (work.config->policy().screening) shown.set("screen", true);
                       return shown;
                     });
}

Result<> list(Call& call) {
  gate::Search search{
      .filter = {.agent = call.param("agent"), .session = call.param("session"), .tool = call.param("tool")},
      .text = call.param("q")};
  if (search.text && search.text->size() > 256) return invalid("\"q\" is over 256 bytes", "search for less");
  store::RequestFilter& filter = search.filter;
  search.risk = SAYSO_TRY(call.choice_param("risk", policy::risks));
  filter.state = SAYSO_TRY(call.choice_param("state", approval::states));
  filter.id_suffix = SAYSO_TRY(hex_param(call, "suffix", 4, "give at least the last four hex digits of an id"));
  filter.since = SAYSO_TRY(time_param(call, "since"));
  filter.until = SAYSO_TRY(time_param(call, "until"));
  filter.newest_first = SAYSO_TRY(switch_param(call, "order", "oldest", "newest"));
  filter.cursor = SAYSO_TRY(hex_param(call, "cursor", 0, "pass on the \"next\" of the page before"));
  const auto limit = static_cast<std::size_t>(SAYSO_TRY(call.page_limit()));
  return call.answer(
      Access::read, [search = std::move(search), limit](Work& work) { return gate::list(work, search, limit); },
      [](const Call& lister, const gate::Page& page) {
        json::Array requests;
        for (const gate::View& view : page.views) requests.emplace_back(request_json(lister, view));
        json::Object shown{{"next", page.next}};
        shown.set("requests", std::move(requests));
        return shown;
      });
}

json::Array mentions_json(const std::vector<gate::Mention>& mentions) {
  json::Array calls;
  for (const gate::Mention& mention : mentions) {
    calls.emplace_back(json::Object{{"can_see", mention.can_see},
                                    {"created_at", format_instant(mention.created_at)},
                                    {"id", mention.id},
                                    {"risk", policy::risks.of(mention.risk)},
                                    {"state", approval::states.of(mention.state)},
                                    {"summary", mention.summary},
                                    {"tool", mention.tool}});
  }
  return calls;
}

Result<> context(Call& call) {
  return call.answer(
      Access::read, [id = call.subject()](Work& work) { return gate::surroundings(work, id); },
      [](const Call&, const gate::Surroundings& around) {
        json::Array inputs;
        for (const store::Input& input : around.inputs) inputs.emplace_back(input_json(input));
        return json::Object{{"deviations", mentions_json(around.deviations)},
                            {"earlier", mentions_json(around.earlier)},
                            {"identical", mentions_json(around.identical)},
                            {"inputs", inputs},
                            {"more_deviations", around.may_have_more_deviations},
                            {"more_earlier", around.has_more_earlier},
                            {"schema", around.schema},
                            {"steps", mentions_json(around.steps)}};
      });
}

}  // namespace

std::span<const Route> inbox_routes() {
  static const std::vector<Route> routes{
      {"POST", "/v1/inputs", "input", Audience::agent, give_input, {}},
      {"GET", "/v1/queue", "queue", Audience::person, stream_queue, {}},
      {"GET",
       "/v1/requests",
       "list",
       Audience::person,
       list,
       {"state", "agent", "tool", "session", "suffix", "q", "risk", "since", "until", "order", "cursor", "limit"}},
      {"GET", "/v1/requests/{}/context", "context", Audience::person, context, {}},
  };
  return routes;
}

}  // namespace sayso::api
