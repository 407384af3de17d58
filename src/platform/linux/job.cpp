#include "platform/job.hpp"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "platform/linux/system_file.hpp"
#include "platform/posix/file_status.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

constexpr const char* job_attribute = "user.recfn.job";

bool was_started_with(std::uint32_t process, const std::string& entry) {
  base::Descriptor file;
  if (!file.adopt(
          ::open(("/proc/" + std::to_string(process) + "/environ").c_str(), O_RDONLY | O_CLOEXEC)))
    return false;
  std::string entries(1, '\0');
  char buffer[4096];
  for (ssize_t count = 0; (count = ::read(file.get(), buffer, sizeof buffer)) > 0;) {
    entries.append(buffer, static_cast<std::size_t>(count));
  }
  return entries.find('\0' + entry + '\0') != std::string::npos;
}

}  // namespace

std::string job_id(std::string_view name, std::string_view value) {
  const std::string entry = std::string(name).append("=").append(value);
  char buffer[512];
  std::uint32_t first = process_id();
  for (int ancestors = 0; ancestors < 64; ++ancestors) {
    const std::string_view text = read_process_status(first, StatusField::parent, buffer);
    std::uint32_t parent = 0;
    std::from_chars(text.data(), text.data() + text.size(), parent);
    if (parent == 0 || !was_started_with(parent, entry)) break;
    first = parent;
  }
  const std::string_view began = read_process_status(first, StatusField::start_time, buffer);
  return began.empty() ? "" : std::to_string(first).append(" ").append(began);
}

std::string read_job_mark(const std::string& path) {
  char job[64];
  const ssize_t size = ::getxattr(path.c_str(), job_attribute, job, sizeof job);
  return {job, static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

void write_job_mark(const std::string& path, std::string_view job) noexcept {
  if (!job.empty()) ::setxattr(path.c_str(), job_attribute, job.data(), job.size(), 0);
}

}  // namespace platform
RECFN_NAMESPACE_END
