#include "platform/posix/end_signals.hpp"

#include <unistd.h>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

void on_end_signal(int signal, siginfo_t* info, void* registers) {
  const base::ErrnoKeeper keeper;
  struct sigaction present {};
  next_sigaction(signal, nullptr, &present);
  // A later handler calls the one that it replaced only if that is not the default action. And the
  // default action of process 1 is to go on.
  if (present.sa_sigaction != &on_end_signal || ::getpid() == 1) return;
  end_signal_function(signal, info, registers);
}

struct sigaction action_in_place_of_default() noexcept {
  struct sigaction ours {};
  ours.sa_sigaction = &on_end_signal;
  ours.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&ours.sa_mask);
  return ours;
}

void replace_default_of_end_signals(EndSignalFunction function) noexcept {
  if (::getpid() == 1) return;
  end_signal_function = function;
  get_in_front_of_libc();
  const struct sigaction ours = action_in_place_of_default();
  for (const int signal : end_signals) {
    struct sigaction present {};
    next_sigaction(signal, nullptr, &present);
    if (present.sa_handler == SIG_DFL) next_sigaction(signal, &ours, nullptr);
  }
}

}  // namespace platform
RECFN_NAMESPACE_END
