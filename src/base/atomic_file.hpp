// A file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/cancellation_shield.hpp"
#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Writes to a hidden file beside the target, and renames it on `commit`. A symbolic link is
/// followed, and an older file's permissions are kept. A pipe, a device, or a descriptor of this
/// process such as /dev/stdout cannot be replaced, so it is written directly.
class AtomicFile {
 public:
  /// Failures throw std::system_error with the path in its text.
  explicit AtomicFile(const std::filesystem::path& path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  /// Removes what was not committed.
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  AtomicFile() = default;
  void open(const std::filesystem::path& path);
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

RECFN_BASE_END
