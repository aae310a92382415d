#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace sayso {

// "cannot VERB PATH: " and the words for `errno`.
[[nodiscard]] std::unexpected<Error> file_error(std::string_view verb, const std::filesystem::path& path);

// A file read from its start. The path "-" is standard input.
class InputFile {
 public:
  [[nodiscard]] static Result<InputFile> open(const std::filesystem::path& path);

  [[nodiscard]] Result<std::string> read_all(std::size_t max_bytes) &&;
  // Without its newline, and valid until the next call. Nothing at the end.
  [[nodiscard]] Result<std::optional<std::string_view>> next_line(std::size_t max_bytes);
  // As many whole lines as have arrived, with their newlines. Empty at the end.
  [[nodiscard]] Result<std::string_view> next_lines(std::size_t max_bytes);

 private:
  using Handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  InputFile(std::filesystem::path path, Handle file) : path_(std::move(path)), file_(std::move(file)) {}
  // False at the end.
  [[nodiscard]] Result<bool> read_more();
  // The end of the next line in the buffer, past any newline.
  [[nodiscard]] Result<std::size_t> await_line(std::size_t max_bytes);
  [[nodiscard]] std::string_view take_until(std::size_t end);

  std::filesystem::path path_;
  Handle file_;
  std::string buffer_;
  std::size_t consumed_ = 0;
  bool ended_ = false;
};

// The most that the gate takes in one body.
inline constexpr std::size_t max_file_bytes = std::size_t{8} << 20U;

[[nodiscard]] Result<std::string> read_file(const std::filesystem::path& path, std::size_t max_bytes = max_file_bytes);

// Makes the name of a new or renamed file last.
[[nodiscard]] Result<> sync_folder_of(const std::filesystem::path& path);

// Each that has to be made gets the mode 0700.
[[nodiscard]] Result<> make_private_folders(const std::filesystem::path& folder);

// Waits if it must, since whoever shares a standard stream may have made it non-blocking.
[[nodiscard]] bool write_all(int descriptor, std::string_view bytes);

enum class IfExists { replace, keep };

// A file of mode 0600 that takes its name only once it is whole and on disk.
class PrivateFile {
 public:
  [[nodiscard]] static Result<PrivateFile> create(const std::filesystem::path& path);
  PrivateFile(PrivateFile&&) = default;
  ~PrivateFile();

  [[nodiscard]] Result<> write(std::string_view bytes);
  [[nodiscard]] Result<> commit(IfExists if_exists = IfExists::replace) &&;

 private:
  PrivateFile(std::filesystem::path path, std::string draft, std::FILE* file)
      : path_(std::move(path)), draft_(std::move(draft)), file_(file, std::fclose) {}

  std::filesystem::path path_;
  std::string draft_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

[[nodiscard]] Result<> write_private_file(const std::filesystem::path& path, std::string_view bytes,
                                          IfExists if_exists = IfExists::replace);

// Nothing where the variable is unset or empty.
[[nodiscard]] std::optional<std::string> environment(const char* name);

// The folder that a variable names. A relative path counts as none, as the XDG specification says.
[[nodiscard]] std::filesystem::path folder_from(const char* variable, const std::filesystem::path& usual);
// Sayso's own folder in the one that an XDG variable names, or else in its usual place under HOME.
[[nodiscard]] Result<std::filesystem::path> xdg_folder(const char* variable, std::string_view under_home);

}  // namespace sayso
