#include "cli/job.hpp"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

#include "base/system.hpp"
#include "cli/terminal.hpp"

#ifdef RECFN_ON_LINUX
#include <sys/prctl.h>
#endif

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): POSIX has it in no header.

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

constexpr int heard_signals[] = {SIGCHLD, SIGHUP,  SIGINT, SIGQUIT,  SIGTERM, SIGUSR1,
                                 SIGUSR2, SIGALRM, SIGURG, SIGWINCH, SIGPROF};

sigset_t heard_set() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : heard_signals) sigaddset(&signals, signal);
  return signals;
}

// They are blocked. Its number is 0 if the time is up first.
siginfo_t next_signal(const timespec* timeout) {
  static siginfo_t last;
  last = {};
#ifdef __APPLE__  // It has no sigtimedwait.
  struct sigaction action {};
  action.sa_sigaction = [](int, siginfo_t* info, void*) { last = *info; };
  action.sa_flags = SA_SIGINFO;
  action.sa_mask = heard_set();
  for (const int signal : heard_signals) ::sigaction(signal, &action, nullptr);
  const sigset_t none{};
  ::pselect(0, nullptr, nullptr, nullptr, timeout, &none);
#else
  const sigset_t signals = heard_set();
  timeout != nullptr ? ::sigtimedwait(&signals, &last, timeout) : ::sigwaitinfo(&signals, &last);
#endif
  return last;
}

pid_t spawn(std::vector<std::string>& command, const sigset_t& mask) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &mask);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], nullptr, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run '" + command[0] + "'");
  return child;
}

// A terminal signals the whole process group, and a second Ctrl-C would end the program before it
// has written its results. Only the hangup goes to the session's leader alone.
bool has_reached(pid_t child, const siginfo_t& signal) {
  if (signal.si_code == SI_USER || signal.si_pid != 0) return signal.si_pid == child;
  if (signal.si_signo == SIGHUP && ::getsid(0) == ::getpid()) return false;
  return signal.si_signo != SIGALRM && ::getpgid(child) == ::getpgrp();
}

int wait_for_program(pid_t child) {
  for (;;) {
    const siginfo_t signal = next_signal(nullptr);
    if (signal.si_signo == 0) continue;
    if (signal.si_signo != SIGCHLD) {
      if (!has_reached(child, signal)) ::kill(child, signal.si_signo);
      continue;
    }
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) return status;
    }
  }
}

// False if some are still running when the time is up, or when a signal asks to stop.
bool wait_for_orphans(std::chrono::nanoseconds wait) {
  const Progress progress("Waiting for the processes that the program left running");
  const auto began = std::chrono::steady_clock::now();
  for (;;) {
    const pid_t ended = ::waitpid(-1, nullptr, WNOHANG);
    if (ended < 0) return true;
    if (ended > 0) continue;
    const std::int64_t left = (wait - (std::chrono::steady_clock::now() - began)).count();
    if (left <= 0) return false;
    const timespec timeout{left / 1'000'000'000, left % 1'000'000'000};
    const int signal = next_signal(&timeout).si_signo;
    if (signal == SIGINT || signal == SIGTERM || signal == SIGQUIT) return false;
  }
}

}  // namespace

JobEnding run_job(std::vector<std::string> command, const std::string& options,
                  std::chrono::nanoseconds wait) {
  const sigset_t signals = heard_set();
  sigset_t programs_mask;
  ::sigprocmask(SIG_BLOCK, &signals, &programs_mask);
  // While it is ignored, the kernel keeps no exit status; and without a handler, BSD discards it.
  std::signal(SIGCHLD, [](int) {});
#ifdef RECFN_ON_LINUX
  // Orphans become children of this process, which can then tell when they have ended.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
  ::setenv("RECFN", options.c_str(), 1);

  const pid_t child = spawn(command, programs_mask);
  const int status = wait_for_program(child);
  return {static_cast<std::uint32_t>(child), WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          WIFSIGNALED(status) ? WTERMSIG(status) : 0, !wait_for_orphans(wait)};
}

// A shell stops a loop only if its command died of Ctrl-C, which no exit code can imitate.
int end_like(const JobEnding& ending) {
  if (ending.signal == 0) return ending.exit_code;
  // A core dump of this process could replace the program's.
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
#ifdef RECFN_ON_LINUX
  ::prctl(PR_SET_DUMPABLE, 0);
#endif
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, ending.signal);
  std::signal(ending.signal, SIG_DFL);
  ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(ending.signal);
  return 128 + ending.signal;
}

}  // namespace cli
RECFN_NAMESPACE_END
