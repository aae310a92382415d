#include "cli/enrolment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"
#include "cli/values.hpp"
#include "files/files.hpp"
#include "install/diff.hpp"
#include "install/policy_text.hpp"
#include "install/service.hpp"
#include "json/parse.hpp"
#include "net/exchange.hpp"
#include "policy/load.hpp"
#include "server/serve.hpp"

namespace sayso::cli {
namespace {

using install::Original;
using install::Plan;

constexpr Duration probe_timeout = std::chrono::seconds(5);
constexpr Duration start_up_patience = std::chrono::seconds(10);

// Which store the user's own gate has and where it listens: {data, listen}.
std::filesystem::path own_gate_file(const install::Home& home) { return home.own_config() / "gate.json"; }

json::Value json_in(const std::filesystem::path& file) {
  return json::parse(read_file(file).value_or("")).value_or(nullptr);
}

std::string user_name() { return environment("USER").value_or("me"); }

Result<> publish_text(const client::Client& client, const std::string& text) {
  SAYSO_TRY(client.send({.method = "PUT", .target = "/v1/policy", .body = text, .content_type = "application/yaml"}));
  return {};
}

Plan one_step(std::string summary, std::function<Result<>()> perform) {
  return {.steps = {{.summary = std::move(summary), .perform = std::move(perform)}}};
}

}  // namespace

Enrolment::Enrolment(client::Endpoint endpoint, std::optional<std::filesystem::path> data, EnrolmentFlags flags,
                     install::Home home)
    : endpoint_(std::move(endpoint)), data_(std::move(data)), flags_(std::move(flags)), home_(std::move(home)) {}

Result<Enrolment> Enrolment::choose(const GateChoice& choice, const EnrolmentFlags& flags, const install::Home& home) {
  client::Endpoint named = SAYSO_TRY(choose_endpoint(choice));
  if (named.ca_file) named.ca_file = SAYSO_TRY(install::lasting_path(*named.ca_file)).string();
  const json::Value own = json_in(own_gate_file(home));
  const bool names_another = choice.url || environment("SAYSO_URL") || flags.token_file;
  const bool has_another_login =
      !named.token.empty() && named.url != client::GateUrl::parse("http://" + plain(own["listen"]));
  if (!choice.data && !flags.listen && (names_another || has_another_login)) {
    if (flags.service) return invalid("--service is for a gate of your own", "give --data with it, or leave it out");
    return Enrolment(std::move(named), std::nullopt, flags, home);
  }

  EnrolmentFlags settled = flags;
  settled.listen = flags.listen.value_or(own["listen"].if_string() ? plain(own["listen"]) : server::Options().listen);
  const auto url = client::GateUrl::parse("http://" + *settled.listen);
  if (!url || !url->is_loopback() || settled.listen->ends_with(":0") || !settled.listen->contains(':')) {
    return invalid(fmt::format("{} is not a fixed port on loopback", in_quotes(*settled.listen)),
                   "write it like 127.0.0.1:7797; for a gate that others reach, give --url");
  }
  const std::string usual = own["data"].if_string() ? plain(own["data"]) : (home.data / "sayso").string();
  const std::filesystem::path data = SAYSO_TRY(install::lasting_path(choice.data.value_or(usual)));
  Enrolment enrolment({.url = *url}, data, std::move(settled), home);
  if (enrolment.is_new() && enrolment.is_answering()) {
    return invalid(
        fmt::format("a gate already runs at {}, and its store is not {}", url->text(), visible(data.string())),
        "give its folder with --data, or run `sayso login`, or choose another port with --listen");
  }
  return enrolment;
}

bool Enrolment::is_new() const {
  std::error_code absent;
  return data_ && !exists(*data_ / "sayso.db", absent);
}

Result<client::Client> Enrolment::admin() const {
  if (data_) return connect({.data = data_->string()}, MissingStore::create);
  return connect({.url = endpoint_.url.text(), .ca_file = endpoint_.ca_file});
}

Result<json::Value> Enrolment::holder_of(const std::string& token) const {
  const client::Client client(SAYSO_TRY(client::http_transport(
      {.url = endpoint_.url, .token = token, .ca_file = endpoint_.ca_file, .timeout = probe_timeout})));
  return client.get("/v1/me");
}

bool Enrolment::is_answering() const {
  const auto reply = holder_of("nobody");
  return reply || reply.error().code == Code::unauthenticated;
}

std::vector<std::string> Enrolment::serve_command() const {
  if (!data_) return {};
  return {home_.program, "serve", "--data", *data_, "--listen", flags_.listen.value_or("")};
}

std::optional<std::string> Enrolment::sign_in_link() const {
  if (!data_) return std::nullopt;
  const auto client = admin();
  if (!client) return std::nullopt;
  const auto link = client->post(fmt::format("/v1/people/{}/link", net::url_encoded(user_name())));
  return link ? std::optional(plain((*link)["url"])) : std::nullopt;
}

Result<Plan> Enrolment::plan_service() const {
  if (std::error_code absent; !exists(install::service_file(home_), absent) && is_answering()) {
    return invalid("a gate that is not the service already runs at " + endpoint_.url.text(), "stop it first");
  }
  Plan plan = SAYSO_TRY(install::plan_service(serve_command(), home_));
  plan.add(one_step("Wait for the gate to answer", [*this]() -> Result<> {
    for (const Instant deadline = wall_clock() + start_up_patience; !is_answering();) {
      if (wall_clock() > deadline) {
        return fail(Code::unavailable, "the service does not answer", "see `journalctl --user -u sayso`");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return {};
  }));
  return plan;
}

Result<Plan> Enrolment::plan_own_gate() const {
  Plan plan;
  // Judged by its people, so that a first run that was cut short is finished by the next.
  bool has_people = false;
  if (!is_new()) {
    const client::Client client = SAYSO_TRY(admin());
    has_people = !elements_of(SAYSO_TRY(client.get("/v1/people"))["people"]).empty();
  }
  if (!has_people) {
    const bool keeps_login = !SAYSO_TRY(choose_endpoint({})).token.empty();
    plan.add(one_step(
        fmt::format("Set up a gate in {}, with {} as its admin and approver{}", data_->string(), user_name(),
                    keeps_login ? "" : ", and log in to it"),
        [*this, keeps_login]() -> Result<> {
          const client::Client client = SAYSO_TRY(admin());
          const json::Value person = SAYSO_TRY(client.post(
              "/v1/people", {{"name", user_name()}, {"roles", std::vector<std::string>{"admin", "approver"}}}));
          return keeps_login ? Result<>() : store_login({.url = endpoint_.url, .token = plain(person["token"])});
        }));
  }
  const json::Value wanted = json::Object{{"data", data_->string()}, {"listen", flags_.listen}};
  if (const std::filesystem::path file = own_gate_file(home_); json_in(file) != wanted) {
    plan.add(one_step(fmt::format("Note in {} that your gate is at {}", file.string(), endpoint_.url.text()),
                      [file, wanted] { return install::write_own_file(file, json_indented(wanted)); }));
  }
  return plan;
}

Result<Plan> Enrolment::plan_policy(const std::vector<std::string>& presets) const {
  const std::string listed = fmt::format("{}", fmt::join(presets, ", "));
  const auto left_to_you = [&](const Error& why) {
    if (presets.empty()) return Plan();
    return Plan{.warnings = {
                    fmt::format("The policy is left as it is ({}). Unless it has `include: [{}]`, every call will ask.",
                                why.cause, listed)}};
  };
  std::string in_force(policy::default_text);
  if (!is_new()) {
    const auto client = admin();
    const auto reply = client ? client->get("/v1/policy") : std::unexpected(client.error());
    if (!reply) return left_to_you(reply.error());
    in_force = plain((*reply)["text"]);
  }
  const Original file = SAYSO_TRY(Original::read(home_.own_config() / "policy.yaml"));
  const bool starts_afresh = data_ && in_force == policy::default_text;
  Result<std::string> wanted = starts_afresh ? std::string(install::personal_policy()) : in_force;
  for (const std::string& preset : presets) {
    wanted = install::including(*wanted, preset);
    if (!wanted) return left_to_you(wanted.error());
  }
  if (*wanted == in_force) return Plan();

  Plan plan = one_step("Change the gate's policy", [*this, text = *wanted]() -> Result<> {
    const client::Client client = SAYSO_TRY(admin());
    return publish_text(client, text);
  });
  plan.steps.front().diff =
      SAYSO_TRY(install::diff_lines(install::written_part(in_force), install::written_part(*wanted)));
  if (!starts_afresh) {
    plan.warnings.push_back(
        fmt::format("{} will judge every agent of this gate whose tools have the names in it.", listed));
  }
  // The copy for editing is kept in step, unless it holds something else.
  if (file.contents() ? file.contents() == install::written_part(in_force) : starts_afresh) {
    plan.add(SAYSO_TRY(file.changed_to(install::written_part(*wanted), home_)));
    plan.steps.back().diff.clear();
  } else {
    plan.warnings.emplace_back(
        "Make the same change in the file that you publish the policy from, or it will be undone.");
  }
  return plan;
}

std::string Enrolment::stored_form(const std::string& token, TokenForm form) const {
  if (form == TokenForm::alone) return token + '\n';
  json::Object settings{{"url", endpoint_.url.text()}, {"token", token}};
  if (endpoint_.ca_file) settings.set("ca_file", endpoint_.ca_file);
  return json_indented(settings);
}

Result<Plan> Enrolment::plan_agent(const std::string& usual_name, const std::filesystem::path& file,
                                   TokenForm form) const {
  // The gate's address is noted beside a bare token too, so that no token is ever sent to another gate.
  const std::filesystem::path with_address = std::filesystem::path(file).replace_extension(".json");
  const auto keep = [*this, file, with_address, form](const std::string& token) -> Result<> {
    SAYSO_TRY(install::write_own_file(with_address, stored_form(token, TokenForm::with_address)));
    return install::write_own_file(file, stored_form(token, form));
  };
  if (flags_.token_file) {
    const std::string token(trimmed(without_bom(SAYSO_TRY(read_file(*flags_.token_file)))));
    const json::Value holder = SAYSO_TRY(holder_of(token));
    if (holder["kind"] != "agent") {
      return fail(Code::forbidden, "that is a person's token, which no agent may hold",
                  "ask an admin for one from `sayso agent add`");
    }
    if (read_file(file) == stored_form(token, form)) return Plan();
    return one_step(fmt::format("Keep the token of the agent {} in {}", plain(holder["name"]), file.string()),
                    [keep, token] { return keep(token); });
  }

  const json::Value stored = json_in(with_address);
  const std::string token = plain(stored["token"]);
  if (!is_new() && stored["url"] == endpoint_.url.text() && read_file(file) == stored_form(token, form)) {
    const auto holder = holder_of(token);
    if (holder ? !flags_.agent || (*holder)["name"] == *flags_.agent : data_ && !flags_.agent && !is_answering())
      return Plan();
  }
  std::string name = flags_.agent.value_or(usual_name);
  bool exists = false;
  if (!is_new()) {
    const client::Client client = SAYSO_TRY(admin());
    // A shared gate has many people's agents.
    if (!data_ && !flags_.agent) name = plain(SAYSO_TRY(client.get("/v1/me"))["name"]) + '-' + name;
    const json::Value listed = SAYSO_TRY(client.get("/v1/agents"));
    exists = std::ranges::any_of(elements_of(listed["agents"]),
                                 [&](const json::Value& agent) { return agent["name"] == name; });
  }
  if (exists && !data_) {
    return fail(Code::already_exists, fmt::format("the agent {} exists, and its token is not here", in_quotes(name)),
                "give the token with --token-file, or another name with --agent");
  }
  return one_step(fmt::format("{} the agent {}, and keep its token in {}", exists ? "Replace the token of" : "Add",
                              name, file.string()),
                  [*this, keep, name, exists]() -> Result<> {
                    const client::Client client = SAYSO_TRY(admin());
                    const json::Value agent =
                        SAYSO_TRY(exists ? client.post(fmt::format("/v1/agents/{}/token", net::url_encoded(name)))
                                         : client.post("/v1/agents", {{"name", name}}));
                    return keep(plain(agent["token"]));
                  });
}

Result<Plan> Enrolment::plan(const std::string& name, const std::filesystem::path& file, TokenForm form,
                             const std::vector<std::string>& presets) const {
  Plan plan;
  if (!endpoint_.url.is_encrypted() && !endpoint_.url.is_loopback()) {
    plan.warnings.emplace_back("This URL is not HTTPS, so others on the network can read the token and forge answers.");
  }
  if (data_) plan.add(SAYSO_TRY(plan_own_gate()));
  auto agent = plan_agent(name, file, form);
  if (!agent && !flags_.token_file &&
      (agent.error().code == Code::forbidden || agent.error().code == Code::unauthenticated)) {
    agent.error().remedy = "log in as an admin, or give an agent's token with --token-file";
  }
  plan.add(SAYSO_TRY(plan_policy(presets)));
  plan.add(SAYSO_TRY(std::move(agent)));
  return plan;
}

}  // namespace sayso::cli
