#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "store/database.hpp"

namespace sayso::server {

inline constexpr std::string_view store_file_name = "sayso.db";
inline constexpr std::array<std::string_view, 3> key_file_names{"receipt.key", "audit.key", "vault.key"};

// Where a gate keeps its state: the keys in a folder, and the store beside them or else in PostgreSQL.
struct Place {
  std::filesystem::path data;
  std::optional<std::string> database;  // A URL, which may hold a password.
  std::size_t connections = 2;

  // True also where that cannot be told, so that using the file reports the real fault.
  [[nodiscard]] bool has_file(std::string_view name) const;
};

// For the store or its keys, so a failure counts as the gate's being unavailable.
[[nodiscard]] Result<> make_data_folder(const std::filesystem::path& folder);

enum class MissingStore { refuse, create };

[[nodiscard]] Result<std::unique_ptr<store::Database>> open_store(const Place& place, MissingStore missing);
// The same, but refuses one that has been moved to PostgreSQL.
[[nodiscard]] Result<std::unique_ptr<store::Database>> open_store_in_service(const Place& place, MissingStore missing);

}  // namespace sayso::server
