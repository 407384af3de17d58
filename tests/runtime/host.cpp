// A program with guards and no observer, for the tests of the RECFN variable. Its argument says how
// it behaves.
#include <sys/wait.h>
#include <unistd.h>

#include <recfn/record_function.hpp>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

struct Static {
  Static() { RECFN_SCOPE("static constructor"); }
  ~Static() { RECFN_SCOPE("static destructor"); }
} const made_before_main;

void work(int rows) {
  RECFN_SCOPE("work", "rows", rows);
  RECFN_SCOPE_IN("db", "query");
}

void leave_a_thread_running() {
  static std::atomic<bool> started{false};
  std::thread([] {
    for (;; started = true) RECFN_BEGIN("background").end();
  }).detach();
  while (!started) std::this_thread::yield();
}

void fork_and_wait(bool child_works) {
  const pid_t child = ::fork();
  if (child == 0) {
    if (!child_works) ::_exit(0);
    RECFN_BEGIN("in child").end();
    std::exit(0);
  }
  int status = -1;
  if (::waitpid(child, &status, 0) != child || status != 0) std::exit(1);
  if (child_works) std::printf("%d %d", ::getpid(), child);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int run_host(const char* argument) {
  const std::string_view mode = argument;
  for (const int rows : {1, 1, 2}) work(rows);
  if (mode == "thread") leave_a_thread_running();
  if (mode == "chdir" && ::chdir("elsewhere") != 0) return 1;
  if (mode == "signal") std::raise(SIGUSR2);
  if (mode == "abort") {
    RECFN_SCOPE("doomed");
    std::abort();
  }
  if (mode == "slow") {
    RECFN_SCOPE("nap");
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  if (mode == "fork") {
    fork_and_wait(false);
    fork_and_wait(true);
  }
  if (mode == "hot") {
    for (int i = 0; i < 1'000'000; ++i) RECFN_BEGIN("hot").end();
  }
  if (mode == "closed pipe") {
    int ends[2];
    if (::pipe(ends) != 0 || ::close(ends[0]) != 0 || ::dup2(ends[1], STDERR_FILENO) < 0) return 1;
  }
  if (mode == "secure") std::printf("%d", ::getegid() != ::getgid());
  return 7;
}
