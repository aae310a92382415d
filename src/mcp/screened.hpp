#pragma once

#include <string_view>

#include "client/agent.hpp"
#include "mcp/jsonrpc.hpp"

namespace sayso::mcp {

struct Readable {
  Reply reply;
  // The reply only says that the result could not be screened just now. The same call, made again, should collect it.
  bool is_still_owed = false;
};

// What the model may read of the reply to a request that has run.
// The gate is asked only where the request says that the policy screens results.
[[nodiscard]] Readable readable(const client::Agent& agent, std::string_view method, const client::Request& request,
                                bool was_edited, Reply reply);

}  // namespace sayso::mcp
