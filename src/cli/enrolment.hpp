// The gate's side of an install: a gate to ask, an agent that it knows, and a policy fit for that agent.
#pragma once

#include <optional>
#include <string>

#include "cli/connect.hpp"
#include "install/plan.hpp"

namespace sayso::cli {

struct EnrolmentFlags {
  std::optional<std::string> agent, token_file, listen;
  bool service = false;
  bool no_service = false;
};

// How the agent's token is kept: with the gate's address, for a hook, or alone, for the gateway.
enum class TokenForm { with_address, alone };

class Enrolment {
 public:
  // Changes nothing. The gate is this user's own, made if need be, unless another is named or logged in to.
  [[nodiscard]] static Result<Enrolment> choose(const GateChoice& choice, const EnrolmentFlags& flags,
                                                const install::Home& home);

  [[nodiscard]] const client::Endpoint& endpoint() const { return endpoint_; }

  // An agent called `name`, unless the flags say otherwise, whose token goes into `file`.
  [[nodiscard]] Result<install::Plan> plan(const std::string& name, const std::filesystem::path& file, TokenForm form,
                                           const std::vector<std::string>& presets) const;

  // It ends once the gate answers.
  [[nodiscard]] Result<install::Plan> plan_service() const;

  [[nodiscard]] bool is_answering() const;
  // Empty where the gate is not the user's own.
  [[nodiscard]] std::vector<std::string> serve_command() const;
  // A link that signs the user in to the inbox, where one can be made.
  [[nodiscard]] std::optional<std::string> sign_in_link() const;

 private:
  Enrolment(client::Endpoint endpoint, std::optional<std::filesystem::path> data, EnrolmentFlags flags,
            install::Home home);

  [[nodiscard]] bool is_new() const;
  [[nodiscard]] Result<client::Client> admin() const;
  [[nodiscard]] Result<json::Value> holder_of(const std::string& token) const;
  [[nodiscard]] Result<install::Plan> plan_own_gate() const;
  [[nodiscard]] Result<install::Plan> plan_policy(const std::vector<std::string>& presets) const;
  [[nodiscard]] Result<install::Plan> plan_agent(const std::string& usual_name, const std::filesystem::path& file,
                                                 TokenForm form) const;
  [[nodiscard]] std::string stored_form(const std::string& token, TokenForm form) const;

  client::Endpoint endpoint_;                  // With the person's token, if there is one.
  std::optional<std::filesystem::path> data_;  // Of the user's own gate.
  EnrolmentFlags flags_;
  install::Home home_;
};

}  // namespace sayso::cli
