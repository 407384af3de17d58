#include "platform/output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"
#include "base/write_all.hpp"
#include "platform/posix/dying.hpp"
#include "platform/posix/file_status.hpp"
#include "platform/posix/loading.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

namespace {

bool began_without_stderr = false;
struct stat first_stderr {};
std::atomic<bool> stderr_is_stalled{false};

// A stderr that was redirected on purpose is not closed on exec.
bool has_stderr() noexcept {
  struct stat now {};
  if (began_without_stderr || fileno(stderr) != STDERR_FILENO || ::fstat(STDERR_FILENO, &now) != 0)
    return false;
  return (now.st_dev == first_stderr.st_dev && now.st_ino == first_stderr.st_ino) ||
         ::fcntl(STDERR_FILENO, F_GETFD) == 0;
}

bool stderr_takes_more() noexcept {
  pollfd wanted{STDERR_FILENO, POLLOUT, 0};
  int ready = 0;
  // In steps, since a signal ends the wait early.
  for (int steps = stderr_is_stalled.load() ? 0 : 20;
       (ready = ::poll(&wanted, 1, steps != 0 ? 50 : 0)) <= 0 && steps != 0;)
    --steps;
  stderr_is_stalled.store(ready <= 0);
  return ready > 0;
}

}  // namespace

void note_first_stderr() noexcept {
  const base::ErrnoKeeper keeper;
  began_without_stderr = ::fstat(STDERR_FILENO, &first_stderr) != 0;
}

void write_to_stderr(std::string_view text) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  while (!text.empty() && has_stderr() && stderr_takes_more()) {
    const std::string_view piece = text.substr(0, PIPE_BUF);
    if (base::write_all(STDERR_FILENO, piece) != 0) return;
    text.remove_prefix(piece.size());
  }
}

void flush_stdout_if_free() noexcept {
  const base::CancellationShield shield;
  if (is_process_copy() || dying_process.load() == process_id() || ::ftrylockfile(stdout) != 0)
    return;
  std::fflush(stdout);
  ::funlockfile(stdout);
}

bool LastFile::open(const char* path, std::chrono::nanoseconds since) noexcept {
  // Without O_NONBLOCK, a pipe with no reader would keep the process from dying.
  constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK;
  struct stat file {};
  if (!file_.adopt(::open(path, flags | O_EXCL, 0666))) {
    const bool taken = ::stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
                       file.st_ino != last_written_ && time_written(file) > since;
    if (taken || !file_.adopt(::open(path, flags | O_TRUNC, 0666))) return false;
  }
  if (::fstat(file_.get(), &file) == 0) last_written_ = file.st_ino;
  failed_ = false;
  return true;
}

void LastFile::write(std::string_view bytes) noexcept {
  failed_ = failed_ || base::write_all(file_.get(), bytes) != 0;
}

bool LastFile::close() noexcept { return file_.close() == 0 && !failed_; }

}  // namespace platform
RECFN_NAMESPACE_END
