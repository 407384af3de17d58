#include "runtime/mishaps.hpp"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <ctime>

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

constexpr int write_signals[] = {SIGPIPE, SIGXFSZ};

bool stderr_takes_more_soon() noexcept {
  pollfd wanted{STDERR_FILENO, POLLOUT, 0};
  return ::poll(&wanted, 1, 1000) > 0;
}

}  // namespace

WriteSignalShield::WriteSignalShield() noexcept {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : write_signals) sigaddset(&blocked, number);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &previous_mask_);
  ::sigpending(&pending_before_);
}

WriteSignalShield::~WriteSignalShield() {
  const platform::ErrnoKeeper keeper;
  const platform::CancellationShield shield;
  for (const int number : write_signals) {
    if (sigismember(&pending_before_, number)) continue;
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, number);
    const timespec no_wait{};
    ::sigtimedwait(&ours, nullptr, &no_wait);
  }
  ::pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

void write_to_stderr(std::string_view text) noexcept {
  const platform::CancellationShield no_cancellation;
  const WriteSignalShield no_signals;
  while (!text.empty()) {
    const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
    if (written > 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (written == 0 || !(errno == EINTR || (errno == EAGAIN && stderr_takes_more_soon()))) {
      return;
    }
  }
}

void report_exception(const std::exception& failure) noexcept {
  // The default handler adds the same prefix.
  constexpr std::string_view prefix = "recfn: ";
  std::string_view message = failure.what();
  if (message.substr(0, prefix.size()) == prefix) message.remove_prefix(prefix.size());
  report_error(message);
}

}  // namespace runtime
RECFN_NAMESPACE_END
