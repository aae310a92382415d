#pragma once

#include "base/clock.hpp"
#include "cli/error_view.hpp"
#include "server/policy_file.hpp"

namespace sayso::cli {

// A policy's text, whose errors show the line at fault.
struct PolicySource : server::PolicyFile {
  static Result<PolicySource> read(const std::string& file) { return PolicySource{SAYSO_TRY(PolicyFile::read(file))}; }

  [[nodiscard]] Error locate(const policy::LoadError& error) const { return with_source(error.to_error(name), text); }

  template <class T>
  [[nodiscard]] Result<T> located(std::expected<T, policy::LoadError> outcome) const {
    if (!outcome) return std::unexpected(locate(outcome.error()));
    return *std::move(outcome);
  }

  // Fails also where one of its examples does.
  [[nodiscard]] Result<policy::Policy> loaded() const { return located(load(wall_clock())); }
};

}  // namespace sayso::cli
