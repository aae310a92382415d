// What every client checks before it asks the gate, whatever its transport.
#pragma once

#include <string>
#include <string_view>

#include "base/result.hpp"

namespace sayso::client {

// Refuses what could end the token's header early.
[[nodiscard]] Result<> check_token(std::string_view token);

// The id, or the end of one, by which a person has named a request. `lister` is the command that prints them.
[[nodiscard]] Result<std::string> id_suffix(std::string_view name, std::string_view lister);

}  // namespace sayso::client
