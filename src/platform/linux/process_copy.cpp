#include "platform/linux/process_copy.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "platform/process.hpp"
#include "platform/signals.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// These are used only in the copy.
void (*work_to_do)() = nullptr;
int stderr_set_aside = -1;
int stderr_flags = -1;
bool is_past_locks = false;

// Not _exit(), whose status a sanitizer may change. Work that got past its locks is not done twice.
void end_copy(int = 0) { ::syscall(SYS_exit_group, is_past_locks ? 0 : 1); }

// No other thread is left to release a lock. Unlike one that waits for a CPU or computes, a thread
// that waits for a lock goes back to sleep after each tick.
void give_up_if_asleep(int) {
  static long sleeps_before = 0;
  static int ticks_asleep = 0;
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  ticks_asleep = usage.ru_nvcsw != sleeps_before ? ticks_asleep + 1 : 0;
  sleeps_before = usage.ru_nvcsw;
  if (ticks_asleep == 10) end_copy();
}

void handle_here(int signal, void (*handler)(int)) noexcept {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  ::sigaction(signal, &action, nullptr);
}

void let_through(int how, int signal) noexcept {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  ::pthread_sigmask(how, &one, nullptr);
}

void* do_the_work(void*) {
  work_to_do();
  is_past_locks = true;
  end_copy();
  return nullptr;
}

// A new thread gets a part of the heap that nobody was changing.
[[noreturn]] void run_copy() noexcept {
  // An allocator that finds its heap half changed says so there.
  stderr_flags = ::fcntl(STDERR_FILENO, F_GETFD);
  stderr_set_aside = ::fcntl(STDERR_FILENO, F_DUPFD, 3);
  if (stderr_set_aside >= 0) ::close(STDERR_FILENO);
  for (const int crash : crash_signals) {
    handle_here(crash, end_copy);
    let_through(SIG_UNBLOCK, crash);
  }
  handle_here(SIGALRM, give_up_if_asleep);
  let_through(SIG_UNBLOCK, SIGALRM);
  const itimerval ticks{{0, 1000}, {0, 1000}};
  ::setitimer(ITIMER_REAL, &ticks, nullptr);

  pthread_t thread{};
  if (::pthread_create(&thread, nullptr, do_the_work, nullptr) != 0) do_the_work(nullptr);
  let_through(SIG_BLOCK, SIGALRM);
  for (;;) ::pause();
}

}  // namespace

ProcessCopy::ProcessCopy(void (*work)()) noexcept {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &before);
  const std::uint32_t host = process_id();
  child_ = ::syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
  if (child_ == 0) {
    mark_as_copy_of(host);
    work_to_do = work;
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    run_copy();
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

ProcessCopy::~ProcessCopy() {
  if (child_ <= 0 || outcome() != Outcome::running) return;
  ::kill(static_cast<pid_t>(child_), SIGKILL);
}

ProcessCopy::Outcome ProcessCopy::outcome() noexcept {
  int status = -1;
  if (outcome_ == Outcome::running &&
      ::syscall(SYS_wait4, child_, &status, WNOHANG | __WALL, nullptr) != 0) {
    outcome_ = status == 0 ? Outcome::done : Outcome::failed;
  }
  return outcome_;
}

void ProcessCopy::done_with_locks() noexcept {
  if (!is_process_copy()) return;
  is_past_locks = true;
  handle_here(SIGALRM, SIG_IGN);
  if (stderr_set_aside >= 0)
    ::dup3(stderr_set_aside, STDERR_FILENO, (stderr_flags & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0);
}

}  // namespace platform
RECFN_NAMESPACE_END
