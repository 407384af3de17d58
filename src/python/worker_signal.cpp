#include "python/worker_signal.hpp"

#include <recfn/environment.hpp>

#include <csignal>

RECFN_NAMESPACE_BEGIN
namespace python {
namespace {

void (*next_handler)(int, siginfo_t*, void*) = nullptr;

void write_results_first(int signal, siginfo_t* info, void* registers) {
  write_results();
  next_handler(signal, info, registers);
}

}  // namespace

void write_results_before_sigterm_handler() noexcept {
  struct sigaction action {};
  if (::sigaction(SIGTERM, nullptr, &action) != 0 || (action.sa_flags & SA_SIGINFO) == 0 ||
      action.sa_sigaction == &write_results_first) {
    return;
  }
  next_handler = action.sa_sigaction;
  action.sa_sigaction = &write_results_first;
  ::sigaction(SIGTERM, &action, nullptr);
}

}  // namespace python
RECFN_NAMESPACE_END
