// The commands, as plain functions. command_line.cpp gives them their names and flags.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "audit/checkpoint.hpp"
#include "cli/connect.hpp"
#include "cli/console.hpp"
#include "cli/grants.hpp"
#include "client/client.hpp"
#include "server/serve.hpp"

namespace sayso::cli {

using client::Client;
using Setting = std::optional<std::string>;

// login.cpp
Result<> login(const Console& console, const GateChoice& gate);
Result<> logout(const Console& console);
Result<> whoami(const Console& console, const GateChoice& gate);

// browse.cpp
struct RequestFilter {
  std::string state = "pending";
  Setting agent, tool, session;

  [[nodiscard]] client::Query query() const {
    return {{"state", state}, {"agent", agent}, {"tool", tool}, {"session", session}};
  }
};
struct EventFilter {
  Setting request, type, actor, agent, tool, since, until;
  std::uint64_t limit = 50;
  bool all = false;
};
// A flag's time as the API takes it: "2h" means two hours ago, and a date its first moment in UTC.
Result<Setting> moment(const Setting& text);
Result<> list_requests(const Console& console, const Client& client, const RequestFilter& filter);
Result<> show_request(const Console& console, const Client& client, const std::string& name);
Result<> show_log(const Console& console, const Client& client, const EventFilter& filter);

// decide.cpp
struct Decision {
  std::string request;
  Setting digest, comment;
  std::optional<std::uint64_t> revision;
  Setting args_file;   // For `edit`.
  Setting value;       // For `answer`.
  std::string status;  // For `resolve`.
  GrantFlags grant;    // For `approve`.
};
Result<> approve(const Console& console, const Client& client, const Decision& decision);
Result<> reject(const Console& console, const Client& client, const Decision& decision);
Result<> edit(const Console& console, const Client& client, const Decision& decision);
Result<> answer_request(const Console& console, const Client& client, const Decision& decision);
Result<> cancel(const Console& console, const Client& client, const Decision& decision);
Result<> lift(const Console& console, const Client& client, const Decision& decision);
Result<> resolve(const Console& console, const Client& client, const Decision& decision);

// review.cpp
Result<> review(const Console& console, const Client& client, const RequestFilter& filter);

// admin.cpp
enum class Kind { agent, person };
struct Principal {
  Kind kind;
  std::string name;
  std::vector<std::string> roles;
  Setting on_behalf_of;
};
struct Freeze {
  Setting agent, tool, reason;
  bool all = false;
  bool list = false;
};
Result<> add_principal(const Console& console, const Client& client, const Principal& principal);
Result<> remove_principal(const Console& console, const Client& client, const Principal& principal);
Result<> rotate_token(const Console& console, const Client& client, const Principal& principal);
Result<> list_principals(const Console& console, const Client& client, Kind kind);
Result<> freeze(const Console& console, const Client& client, const Freeze& which);
Result<> thaw(const Console& console, const Client& client, const Freeze& which);

// policy.cpp
struct Question {
  Setting tool, args, context, agent, on_behalf_of, session;
  Setting request;  // In place of all the above.
  Setting policy_file, at;
};
Result<> check_policy(const Console& console, const std::string& file);
Result<> test_policy(const Console& console, const std::string& file, const std::vector<std::string>& example_files);
Result<> apply_policy(const Console& console, const Client& client, const std::string& file);
Result<> show_policy(const Console& console, const Client& client);
Result<> print_policy_schema();
Result<> explain_policy(const Console& console, const GateChoice& gate, const Question& question);

// audit.cpp
struct Verification {
  std::string file;
  std::vector<std::string> keys;
  Setting since, payloads;
  bool allow_missing = false;
};
struct ProofRequest {
  Setting request, since;
  std::vector<std::string> keys;
  std::optional<std::uint64_t> leaf;
};
Result<> export_log(const Client& client, const Setting& payload_file);
Result<> show_key(const Console& console, const Client& client, bool all);
Result<> show_checkpoint(const Console& console, const Client& client);
Result<> verify_log(const Console& console, const Verification& verification);
Result<> prove(const Console& console, const Client& client, const ProofRequest& wanted);

// These declare their own commands and flags.
class Command;
void add_sign_in_commands(const Command& people);
void add_exec_command(const Command& parent);
void add_proof_commands(const Command& audit);
void add_replay_command(const Command& parent);
void add_screen_command(const Command& parent);
void add_policy_diff_command(const Command& policy);
void add_policy_suggest_command(const Command& policy);
void add_stats_command(const Command& parent);
void add_notify_commands(const Command& notify);
void add_policy_init_command(const Command& policy);
void add_upkeep_commands(const Command& parent);
void add_tool_commands(const Command& tools);

// For --since.
[[nodiscard]] Result<audit::Checkpoint> read_kept_checkpoint(const std::string& file, const audit::Keyring& keys);

}  // namespace sayso::cli
