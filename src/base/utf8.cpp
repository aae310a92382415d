#include "base/utf8.hpp"

#include <utf8proc.h>

namespace sayso {

Decoded decode_first(std::string_view text) {
  Decoded decoded;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &decoded.code_point);
  if (length > 0) decoded.length = static_cast<std::size_t>(length);
  return decoded;
}

}  // namespace sayso
