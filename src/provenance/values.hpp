// Finding whole values in text, and comparing them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/crypto.hpp"
#include "provenance/terms.hpp"

namespace sayso::provenance {

// The spelling that all equal values of the form share.
[[nodiscard]] std::string normal_form(Form form, std::string_view value);

// Names a value of a kind in the store, which thus holds no copy of it.
[[nodiscard]] Digest key_of(const Kind& kind, std::string_view value);

// Whatever a mail or chat program might turn into a link, with or without a scheme.
[[nodiscard]] std::vector<std::string> links_in(std::string_view text);
// Runs of letters, case folded. Numbers are left out.
[[nodiscard]] std::vector<std::string> words_in(std::string_view text);
// The numbers that stand alone, in normal form: not those in a date, a time or a longer name.
[[nodiscard]] std::vector<std::string> amounts_in(std::string_view text);
// What lies between spaces, without the punctuation around it.
[[nodiscard]] std::vector<std::string> tokens_in(std::string_view text);

// Whether the prose has the value with nothing attached but punctuation: `bob@example.co` is not in `bob@example.com`.
[[nodiscard]] bool has_whole(std::string_view prose, std::string_view value);

// An entry of `known` is a value, or `@DOMAIN` for addresses, or `HOST/*` for URLs.
[[nodiscard]] bool known_entry_covers(Form form, std::string_view entry, std::string_view value);

}  // namespace sayso::provenance
