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

void discard_if_pending(int signal) noexcept {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
#ifdef __APPLE__  // It has no sigtimedwait.
  sigset_t pending;
  if (::sigpending(&pending) == 0 && sigismember(&pending, signal)) ::sigwait(&one, &signal);
#else
  const timespec no_wait{};
  ::sigtimedwait(&one, nullptr, &no_wait);
#endif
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
  if (raised != 0 && !sigismember(&pending_before, raised)) discard_if_pending(raised);
  ::pthread_sigmask(SIG_SETMASK, &mask_before, nullptr);
  return error;
}

RECFN_BASE_END
