// The parts of a file's status that systems name in different ways.
#pragma once

#include <recfn/detail/config.hpp>

#include <sys/stat.h>

#include <chrono>
#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Since the Unix epoch.
inline std::chrono::nanoseconds time_written(const struct stat& file) noexcept {
#ifdef __APPLE__
  const timespec& time = file.st_mtimespec;
#else
  const timespec& time = file.st_mtim;
#endif
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

/// In an extended attribute, on Linux.
std::string read_job_mark(const std::string& path);
void write_job_mark(const std::string& path, std::string_view job) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
