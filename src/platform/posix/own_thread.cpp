#include "platform/own_thread.hpp"

#include <atomic>
#include <cerrno>
#include <csignal>

#include "platform/background_thread.hpp"
#include "platform/fork.hpp"
#include "platform/posix/loading.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::size_t own_stack_bytes = std::size_t{1} << 20;
ThreadExitHook main_exit_hook;
std::atomic<bool> has_started_threads{false};
std::atomic<bool> main_has_exited{false};

void on_main_thread_exit(void*) {
  main_has_exited.store(true);
  if (has_started_threads.load() && !watch_for_end_of_hosts_threads()) BackgroundThread::wake_all();
}

void watch_main_thread() {
  main_has_exited.store(false);
  main_exit_hook.arm(&main_exit_hook);
}

}  // namespace

void prepare_own_threads() noexcept {
  own_stack_bytes += stack_taken_by_tls();
  if (!main_exit_hook.create(&on_main_thread_exit)) return;
  if (is_main_thread()) watch_main_thread();
  listen_to_forks_for_good<watch_main_thread>();
}

bool main_thread_has_exited() noexcept { return main_has_exited.load(std::memory_order_relaxed); }

int OwnThread::start(void* (*enter)(void*), void* argument) noexcept {
  has_started_threads.store(true);
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // A fault that is blocked kills the process without running any handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS}) sigdelset(&blocked, fault);
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, own_stack_bytes);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &before);
  int code = ::pthread_create(&thread_, &attributes, enter, argument);
  if (code == EINVAL) code = ::pthread_create(&thread_, nullptr, enter, argument);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  ::pthread_attr_destroy(&attributes);
  return code;
}

void OwnThread::join() noexcept { ::pthread_join(thread_, nullptr); }

void OwnThread::detach() noexcept { ::pthread_detach(thread_); }

}  // namespace platform
RECFN_NAMESPACE_END
