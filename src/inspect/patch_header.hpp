// The lines that name a file in Codex's apply_patch format. It is all inline, for the hook, which links nothing else
// here.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

namespace sayso::inspect {

[[nodiscard]] inline std::string_view stripped(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\f\v");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\f\v") - first + 1);
}

struct PatchHeader {
  enum class Verb { add, remove, update, move_to } verb;
  std::string_view path;

  [[nodiscard]] static std::optional<PatchHeader> in(std::string_view line) {
    static constexpr std::pair<std::string_view, Verb> markers[] = {{"*** Add File:", Verb::add},
                                                                    {"*** Delete File:", Verb::remove},
                                                                    {"*** Update File:", Verb::update},
                                                                    {"*** Move to:", Verb::move_to}};
    // Codex trims Unicode's spaces too, so a marker is sought past anything that is not ASCII.
    const auto is_ascii_graphic = [](char c) { return c > ' ' && c <= '~'; };
    line.remove_prefix(static_cast<std::size_t>(std::ranges::find_if(line, is_ascii_graphic) - line.begin()));
    for (const auto& [marker, verb] : markers) {
      if (line.starts_with(marker)) return PatchHeader{verb, stripped(line.substr(marker.size()))};
    }
    return std::nullopt;
  }
};

}  // namespace sayso::inspect
