#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "audit/checkpoint.hpp"
#include "audit/verify.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "json/canonical.hpp"
#include "json/parse.hpp"
#include "server/audit_batch.hpp"
#include "server/audit_stream.hpp"
#include "store/log.hpp"

namespace sayso::server {
namespace {

class FileStream {
 public:
  FileStream(gate::Gate& gate, const SigningKey& key, std::filesystem::path file)
      : gate_(gate), key_(key), file_(std::move(file)) {}

  [[nodiscard]] Result<> begin() {
    SAYSO_TRY(open());
    if (std::error_code absent; !exists(beside(".position"), absent)) return {};
    const json::Value kept = json::parse(SAYSO_TRY(read_file(beside(".position")))).value_or(nullptr);
    const auto number = [&](std::string_view name) {
      return kept[name].if_number() ? kept[name].if_number()->to_uint64() : std::nullopt;
    };
    const auto root = kept["root"].if_string() ? audit::parse_hash(kept["root"].as_string()) : std::nullopt;
    if (!number("leaves") || !number("bytes") || !root) return foreign();
    written_ = {*number("leaves"), *root};
    bytes_ = *number("bytes");
    return {};
  }

  Result<bool> operator()(const std::stop_token& /*stop*/) {
    const Batch batch =
        SAYSO_TRY(gate_.run(gate::Access::read, gate::Caller::system(), [&](gate::Work& work) -> Result<Batch> {
          if (written_.size > store::count_leaves(work.transaction) ||
              (written_.size > 0 &&
               audit::root_hash(written_.size, store::subtrees(work.transaction)) != written_.root))
            return foreign();
          return batch_from(work, written_.size);
        }));
    if (batch.entries.empty()) return false;
    // The file has been rotated. That is recorded first, so that a second try knows where the first began.
    std::error_code absent;
    if (const std::uint64_t size = exists(file_, absent) ? file_size(file_, absent) : 0; size < bytes_)
      SAYSO_TRY(record(written_, size));
    const std::uint64_t bytes = SAYSO_TRY(append(fmt::format("{}\n", fmt::join(batch.entries, "\n"))));
    SAYSO_TRY(write_private_file(beside(".checkpoint"),
                                 audit::checkpoint_line(audit::sign_checkpoint(key_, batch.end(), batch.root)) + '\n'));
    SAYSO_TRY(record({batch.end(), batch.root}, bytes));
    return batch.is_short_of_head;
  }

 private:
  using Handle = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  [[nodiscard]] std::filesystem::path beside(const char* ending) const { return file_.string() + ending; }

  [[nodiscard]] std::unexpected<Error> foreign() const {
    return invalid(fmt::format("{} follows another log, or this one before it was restored", visible(file_.string())),
                   "move it away with its .position and .checkpoint, and restart the server");
  }

  [[nodiscard]] Result<> record(const audit::TreeHead& head, std::uint64_t bytes) {
    const json::Object position{
        {"bytes", bytes}, {"leaves", head.size}, {"root", to_base64(bytes_of(head.root), Base64::padded)}};
    SAYSO_TRY(write_private_file(beside(".position"), json::canonical(position) + '\n'));
    written_ = head;
    bytes_ = bytes;
    return {};
  }

  // Afresh for each batch, so that the file can be rotated.
  [[nodiscard]] Result<Handle> open() const {
    const int descriptor = ::open(file_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR | S_IRGRP);
    Handle handle(descriptor >= 0 ? fdopen(descriptor, "a+") : nullptr, std::fclose);
    if (!handle) return file_error("open", file_);
    return handle;
  }

  // Returns where the text ends. What lies past the recorded position is an earlier try at it, and is not repeated.
  [[nodiscard]] Result<std::uint64_t> append(std::string_view text) const {
    const Handle file = SAYSO_TRY(open());
    const off_t size = lseek(fileno(file.get()), 0, SEEK_END);
    if (size < 0) return file_error("append to", file_);
    const auto start = std::min(bytes_, static_cast<std::uint64_t>(size));
    std::string there(std::min(static_cast<std::uint64_t>(size) - start, text.size()), '\0');
    if (pread(fileno(file.get()), there.data(), there.size(), static_cast<off_t>(start)) != std::ssize(there))
      return file_error("read", file_);
    if (!text.starts_with(there)) return foreign();
    const std::string_view rest = text.substr(there.size());
    if (std::fwrite(rest.data(), 1, rest.size(), file.get()) != rest.size() || std::fflush(file.get()) != 0 ||
        fsync(fileno(file.get())) != 0) {
      return file_error("write", file_);
    }
    return start + text.size();
  }

  gate::Gate& gate_;
  SigningKey key_;
  std::filesystem::path file_;
  audit::TreeHead written_;
  std::uint64_t bytes_ = 0;
};

}  // namespace

Result<ChoreStep> stream_to_file(gate::Gate& gate, const SigningKey& key, std::filesystem::path file) {
  FileStream stream(gate, key, std::move(file));
  SAYSO_TRY(stream.begin());
  return ChoreStep(std::move(stream));
}

}  // namespace sayso::server
