#include "platform/job.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "platform/clock.hpp"
#include "platform/process.hpp"
#include "platform/system_file.hpp"
#include "platform/thread.hpp"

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

std::optional<FileStamp> read_stamp(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  char job[64];
  const ssize_t size = ::getxattr(path.c_str(), job_attribute, job, sizeof job);
  return FileStamp{
      std::chrono::seconds(file.st_mtim.tv_sec) + std::chrono::nanoseconds(file.st_mtim.tv_nsec),
      std::string(job, static_cast<std::size_t>(std::max<ssize_t>(size, 0)))};
}

void stamp(const std::string& path, std::string_view job) noexcept {
  timespec times[2] = {{0, UTIME_OMIT}, {}};
  ::clock_gettime(CLOCK_REALTIME, &times[1]);
  ::utimensat(AT_FDCWD, path.c_str(), times, 0);
  if (!job.empty()) ::setxattr(path.c_str(), job_attribute, job.data(), job.size(), 0);
}

FolderLock::FolderLock(const std::string& folder) noexcept {
  if (!folder_.adopt(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))) return;
  const std::chrono::nanoseconds deadline = monotonic_time() + std::chrono::seconds(1);
  for (Backoff backoff; ::flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
                        monotonic_time() < deadline;) {
    backoff.wait();
  }
}

// A child that was forked meanwhile has the descriptor too, so closing it would not do.
FolderLock::~FolderLock() { ::flock(folder_.get(), LOCK_UN); }

}  // namespace platform
RECFN_NAMESPACE_END
