// What the gateway keeps on disk for one client of one agent: its session, and the calls that have run but whose
// results it has not yet received. Several gateways may share it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/crypto.hpp"
#include "base/time.hpp"
#include "world/descriptor.hpp"

namespace sayso::mcp {

// A call whose result is owed. Whoever holds it is the only one who may deliver that; if the holder lets go or dies, an
// identical call can take it over.
class Debt {
 public:
  [[nodiscard]] const std::string& request_id() const { return request_id_; }
  [[nodiscard]] const std::string& attempt() const { return attempt_; }

  // The caller has gone while the tool still runs, so an identical call is its retry, and should wait.
  void mark_orphaned() const;
  void settle() const;

 private:
  friend class Ledger;
  Debt(std::filesystem::path path, world::Descriptor lock);

  std::filesystem::path path_;
  world::Descriptor lock_;
  std::string request_id_;
  std::string attempt_;
};

// Whether an entry must outlast a loss of power, or only the end of the process.
enum class Durability { synced, cached };

class Ledger {
 public:
  struct Search {
    std::optional<Debt> debt;
    bool is_still_running = false;  // For a caller that has gone.
  };

  Ledger(const std::filesystem::path& agent_folder, std::string_view client);

  // The session's name, which is new if it has not been asked for within `idle`. Creates the ledger's folder.
  [[nodiscard]] Result<std::string> session(Duration idle, Instant now) const;

  // To be called after the claim and before the tool runs. The entry is forgotten at `until`.
  [[nodiscard]] Result<Debt> owe(const Digest& call, std::string_view request_id, std::string_view attempt,
                                 Instant until, Durability durability) const;
  [[nodiscard]] Result<Search> find(const Digest& call, Instant now) const;
  // For a result that has been delivered by another than the debt's holder.
  void settle(std::string_view request_id) const;

 private:
  std::filesystem::path folder_;
  std::string client_;
};

[[nodiscard]] Result<std::filesystem::path> default_state_folder();
[[nodiscard]] std::filesystem::path agent_folder(const std::filesystem::path& state, std::string_view gate_url,
                                                 std::string_view agent);

// Ends every session under `state`, or only those of one client, and says how many there were.
[[nodiscard]] Result<std::size_t> reset_sessions(const std::filesystem::path& state,
                                                 const std::optional<std::string>& client);

}  // namespace sayso::mcp
