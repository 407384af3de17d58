#include "platform/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <ctime>
#include <initializer_list>

#include "platform/errno_keeper.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

std::uint32_t process_id() noexcept { return static_cast<std::uint32_t>(::getpid()); }

std::uint64_t entropy() noexcept {
  const ErrnoKeeper keeper;
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  // Time and thread id are unique on one machine, and the address tells machines apart. This needs
  // no getrandom, which a sandbox may answer by killing the process.
  std::uint64_t mixed = 0;
  for (const std::uint64_t part :
       {static_cast<std::uint64_t>(now.tv_sec), static_cast<std::uint64_t>(now.tv_nsec),
        std::uint64_t{thread_id()}, std::uint64_t{thread_token()}}) {
    mixed = (mixed ^ part) * 0x9E3779B97F4A7C15;
    mixed ^= mixed >> 29;
  }
  return mixed;
}

bool add_fork_hooks(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  const ErrnoKeeper keeper;
  return ::pthread_atfork(before, in_parent, in_child) == 0;
}

void write_error_line(std::string_view message) noexcept {
  const ErrnoKeeper keeper;
  const CancellationShield shield;

  char line[1024] = "recfn: ";
  std::size_t size = std::strlen(line);
  for (const char byte : message.substr(0, sizeof line - size - 1)) {
    line[size++] = static_cast<unsigned char>(byte) < 0x20 || byte == 0x7F ? ' ' : byte;
  }
  line[size++] = '\n';

  sigset_t pipe_signal;
  sigset_t previous;
  sigset_t pending;
  sigemptyset(&pipe_signal);
  sigaddset(&pipe_signal, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &pipe_signal, &previous);
  ::sigpending(&pending);
  if (::write(STDERR_FILENO, line, size) < 0 && errno == EPIPE && !sigismember(&pending, SIGPIPE)) {
    const timespec no_wait{};
    ::sigtimedwait(&pipe_signal, nullptr, &no_wait);
  }
  ::pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace platform
RECFN_NAMESPACE_END
