// A file that appears whole or not at all.
#pragma once

#include <recfn/detail/config.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Writes to a hidden file beside the target, and renames it on `commit`. A symbolic link is
/// followed, and an older file's permissions are kept. A pipe, a device, or a descriptor of this
/// process such as /dev/stdout cannot be replaced, so it is written directly.
class AtomicFile {
 public:
  /// Failures throw std::system_error with `complaint` as its text.
  explicit AtomicFile(std::string complaint) : complaint_(std::move(complaint)) {}
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Removes what was not committed.
  ~AtomicFile();

  /// Apart from the constructor, so that the destructor cleans up after any failure.
  void open(const std::filesystem::path& path);
  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail(int code) const;
  void follow_links(const std::filesystem::path& path);
  void open_temporary(unsigned mode);

  // Unwinding through a noexcept caller would end the process.
  CancellationShield shield_;
  std::string complaint_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // Empty unless it exists.
  int descriptor_ = -1;
};

}  // namespace platform
RECFN_NAMESPACE_END
