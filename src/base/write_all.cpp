#include "base/write_all.hpp"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"

RECFN_BASE_BEGIN
namespace {

bool takes_more_soon(int descriptor) noexcept {
  pollfd wanted{descriptor, POLLOUT, 0};
  return ::poll(&wanted, 1, 1000) > 0;
}

int write_until_done(int descriptor, std::string_view bytes) noexcept {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
      continue;
    }
    const int error = written == 0 ? EIO : errno;
    if (error != EINTR && !(error == EAGAIN && takes_more_soon(descriptor))) return error;
  }
  return 0;
}

}  // namespace

int write_all(int descriptor, std::string_view bytes) noexcept {
  const ErrnoKeeper keeper;
  const CancellationShield shield;
  sigset_t signals;
  sigset_t mask_before;
  sigset_t pending_before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  sigaddset(&signals, SIGTTOU);  // It would stop a job that runs in the background.
  ::pthread_sigmask(SIG_BLOCK, &signals, &mask_before);
  ::sigpending(&pending_before);

  const int error = write_until_done(descriptor, bytes);
  const int raised = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
  if (raised != 0 && !sigismember(&pending_before, raised)) {
    sigemptyset(&signals);
    sigaddset(&signals, raised);
    const timespec no_wait{};
    ::sigtimedwait(&signals, nullptr, &no_wait);
  }
  ::pthread_sigmask(SIG_SETMASK, &mask_before, nullptr);
  return error;
}

RECFN_BASE_END
