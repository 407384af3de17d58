// What a process can learn of the others that were started with the same environment variable, and
// how they take turns with a file. Not for guards or signal handlers.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Names the furthest ancestor, or this process, that was started with `name=value`. It is the same
/// for all processes under that one, and for no later ones. Empty but on Linux.
std::string job_id(std::string_view name, std::string_view value);

struct FileStamp {
  /// Since the Unix epoch.
  std::chrono::nanoseconds written{};
  /// Empty where the file system has no extended attributes.
  std::string job{};
};

/// Nothing unless it is a regular file.
std::optional<FileStamp> read_stamp(const std::string& path);
/// Marks it as written by a job at this very moment; the kernel's own time lags by milliseconds.
void stamp(const std::string& path, std::string_view job);

/// Keeps other processes from taking one on the same folder. After a second it stops waiting.
class FolderLock {
 public:
  explicit FolderLock(const std::filesystem::path& folder) noexcept;
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  base::Descriptor folder_;
};

}  // namespace platform
RECFN_NAMESPACE_END
