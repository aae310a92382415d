#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/utf8.hpp"
#include "screen/opinion.hpp"

namespace sayso::remote {

// Texts of valid UTF-8 written one under another, and each only once, so that the many short strings of a structured
// result do not take a call each.
class Sheet {
 public:
  explicit Sheet(std::span<const std::string> texts);

  [[nodiscard]] const std::string& text() const { return text_; }

  // Ranges of at most `max_bytes`, which is 100 or more, that cover the sheet. Neighbours overlap, so that what one cut
  // parts is whole in the next piece. Cuts fall between words where they can, and always between characters.
  [[nodiscard]] std::vector<screen::Range> pieces(std::size_t max_bytes) const;

  // Shares an opinion of the sheet among the texts that it was made of.
  [[nodiscard]] std::vector<screen::Opinion> shared_out(const screen::Opinion& opinion) const;

 private:
  std::string text_;
  std::vector<screen::Range> places_;
  std::vector<std::size_t> place_of_text_;
};

}  // namespace sayso::remote
