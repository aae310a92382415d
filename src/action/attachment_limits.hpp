// Of the files that are attached to one proposal. Enforcement points keep within what the gate takes.
#pragma once

#include <cstddef>

namespace sayso {

inline constexpr std::size_t max_attachments = 16;
inline constexpr std::size_t max_attachment_bytes = std::size_t{256} << 10U;
inline constexpr std::size_t max_attached_bytes = std::size_t{1} << 20U;

}  // namespace sayso
