#include "cel/time_zone.hpp"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>

#include "base/ascii.hpp"

namespace sayso::cel {
namespace {

// HH:MM, with an optional sign.
std::optional<int> fixed_offset(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() != 5 || text[2] != ':' || std::ranges::count_if(text, is_digit) != 4) return std::nullopt;
  const int hours = (text[0] - '0') * 10 + (text[1] - '0');
  const int minutes = (text[3] - '0') * 10 + (text[4] - '0');
  return hours < 24 && minutes < 60 ? std::optional(sign * (hours * 60 + minutes) * 60) : std::nullopt;
}

// cctz opens whatever name it is given and remembers it for ever, so it is given only these.
std::set<std::string, std::less<>> list_zones() {
  const char* setting = std::getenv("TZDIR");  // As cctz does.
  const std::filesystem::path root = setting != nullptr && *setting != '\0' ? setting : "/usr/share/zoneinfo";
  std::set<std::string, std::less<>> zones;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator file(root, error), end; !error && file != end;
       file.increment(error)) {
    std::string name = file->path().lexically_relative(root);
    // Zones begin with a capital. The rest are tables, copies, and the machine's own "localtime".
    std::error_code unreadable;
    if (name.front() >= 'A' && name.front() <= 'Z' && file->is_regular_file(unreadable)) zones.insert(std::move(name));
  }
  return zones;
}

}  // namespace

std::optional<int> utc_offset(std::string_view zone, std::int64_t unix_seconds) {
  if (zone == "UTC") return 0;
  if (const auto offset = fixed_offset(zone)) return offset;
  static const auto zones = list_zones();
  const auto known = zones.find(zone);
  cctz::time_zone rules;
  if (known == zones.end() || !cctz::load_time_zone(*known, &rules)) return std::nullopt;
  return rules.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(unix_seconds))).offset;
}

}  // namespace sayso::cel
