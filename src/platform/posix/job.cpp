#include "platform/job.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <ctime>

#include "platform/clock.hpp"
#include "platform/posix/file_status.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

std::optional<FileStamp> read_stamp(const std::string& path) {
  struct stat file {};
  if (::stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  return FileStamp{time_written(file), read_job_mark(path)};
}

void stamp(const std::string& path, std::string_view job) {
  timespec times[2] = {{0, UTIME_OMIT}, {}};
  ::clock_gettime(CLOCK_REALTIME, &times[1]);
  ::utimensat(AT_FDCWD, path.c_str(), times, 0);
  write_job_mark(path, job);
}

FolderLock::FolderLock(const std::filesystem::path& folder) noexcept {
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
