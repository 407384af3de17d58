// Crashes in the way that its first argument names, under a flight recorder that dumps to the
// second.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <recfn/flight_recorder.hpp>
#include <recfn/thread.hpp>

#include <atomic>
#include <cmath>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

int* volatile nowhere = nullptr;
volatile int bottomless = 1;
void* locked_page = nullptr;
sigjmp_buf before_the_fault;
volatile int faults_left = 5;

void say(std::string_view text) {
  if (::write(STDOUT_FILENO, text.data(), text.size()) < 0) std::_Exit(3);
}

void segfault() {
  RECFN_SCOPE("running", "row", 7);
  *nowhere = 1;
}

int overflow_in_scopes() {
  RECFN_SCOPE("running");
  volatile char frame[256] = {};
  return bottomless != 0 ? overflow_in_scopes() + frame[1] : 0;
}

int overflow() {
  volatile char frame[256] = {};
  return bottomless != 0 ? overflow() + frame[1] : 0;
}

// With a second thread alive, malloc holds its lock when it follows the ruined link. A handler that
// used the heap would wait for ever.
void crash_inside_malloc() {
  RECFN_SCOPE("running");
  void* volatile freed = std::malloc(40'000);
  void* volatile fence = std::malloc(40'000);
  std::free(freed);
  // NOLINTNEXTLINE(clang-analyzer-unix.Malloc)
  for (int i = 0; i < 4; ++i) static_cast<volatile std::uintptr_t*>(freed)[i] = 8;
  fence = std::malloc(50'000);
  std::free(fence);
}

void crash_among_awkward_events() {
  std::string bytes;
  for (int byte = 1; byte < 256; ++byte) bytes += static_cast<char>(byte);
  recfn::set_thread_name("quote\" \xE2\x82");
  RECFN_COUNTER("level", 2.5);
  RECFN_INSTANT("moment", "nan", NAN, "big", UINT64_MAX, "shape", std::vector<int>{2, 3}, "ok",
                true);
  { RECFN_DYNAMIC_SCOPE(bytes, "text", "caf\xC3\xA9 \xED\xA0\x80"); }
  recfn::RecordFunction early = RECFN_BEGIN("ended early");
  RECFN_SCOPE("outlasts");
  early.end();
  const recfn::AsyncRecordFunction pending = RECFN_BEGIN_ASYNC("pending");
  segfault();
}

// Each fault has the registers of the one before, as at a garbage collector's barrier.
void fault_in_a_loop(bool writes) {
  sigsetjmp(before_the_fault, 1);
  while (faults_left > 0) {
    faults_left = faults_left - 1;
    if (locked_page != nullptr) ::mprotect(locked_page, 4096, PROT_NONE);
    volatile int* const place = nowhere;
    if (writes) {
      *place = 1;
    } else {
      bottomless = *place;
    }
  }
}

void install_earlier_handler(const std::string& how) {
  if (how == "handler-returns") {
    std::signal(SIGSEGV, [](int) { say("earlier handler\n"); });
  } else if (how == "handler-reraises") {
    struct sigaction action {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
      if (info->si_addr == nullptr) say("earlier handler\n");
      std::signal(signal, SIG_DFL);
      std::raise(signal);
    };
    ::sigaction(SIGSEGV, &action, nullptr);
  } else if (how == "handler-runs-once") {
    struct sigaction action {};
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_NODEFER);
    action.sa_handler = [](int signal) {
      say("earlier handler\n");
      std::raise(signal);
    };
    ::sigaction(SIGSEGV, &action, nullptr);
  } else if (how == "handler-jumps") {
    std::signal(SIGSEGV, [](int) { siglongjmp(before_the_fault, 1); });
  } else if (how == "handler-mends-reads") {
    locked_page = ::mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    nowhere = static_cast<int*>(locked_page);
    std::signal(SIGSEGV, [](int) { ::mprotect(locked_page, 4096, PROT_READ); });
  } else if (how == "handler-mends") {
    locked_page = ::mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    nowhere = static_cast<int*>(locked_page);
    std::signal(SIGSEGV, [](int) { ::mprotect(locked_page, 4096, PROT_READ | PROT_WRITE); });
  }
}

void crash(const std::string& how) {
  RECFN_SCOPE("outer");
  if (how == "abort") {
    RECFN_SCOPE("running");
    std::abort();
  } else if (how == "sent") {
    RECFN_SCOPE("running");
    std::raise(SIGBUS);
  } else if (how == "overflow") {
    RECFN_SCOPE("running");
    overflow();
  } else if (how == "overflow-in-scopes") {
    overflow_in_scopes();
  } else if (how == "malloc") {
    crash_inside_malloc();
  } else if (how == "awkward") {
    crash_among_awkward_events();
  } else if (how == "handler-jumps" || how == "handler-mends" || how == "handler-mends-reads") {
    fault_in_a_loop(how == "handler-mends");
  } else if (how == "small-files") {
    const rlimit small{100, 100};
    ::setrlimit(RLIMIT_FSIZE, &small);
    segfault();
  } else if (how == "long-input") {
    RECFN_SCOPE("wordy", "text", std::string(3000, 'x'));
    segfault();
  } else {
    segfault();
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const std::string how = argv[1];
  const std::string where = argv[3];
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  install_earlier_handler(how);

  recfn::FlightRecorderOptions options;
  options.dump_path = argv[2];
  options.dump_on_crash = true;
  options.record_inputs = true;
  options.memory_per_thread = 16 << 10;
  const recfn::FlightRecorder recorder(options);

  // It goes on wrapping its ring during the dump.
  static std::atomic<int> turns{0};
  std::thread([] {
    RECFN_SCOPE("bystander");
    for (;; turns = turns < 200'000 ? turns + 1 : 200'000) {
      RECFN_SCOPE("turn");
      RECFN_SCOPE("part");
    }
  }).detach();
  while (turns < 200'000) std::this_thread::yield();

  if (where == "thread") {
    std::thread(crash, how).join();
  } else if (where == "two-threads") {
    std::thread other(crash, how);
    crash(how);
    other.join();
  } else if (where == "child") {
    const pid_t child = ::fork();
    if (child == 0) crash(how);
    int status = 0;
    ::waitpid(child, &status, 0);
    say(std::to_string(child) + " " + std::to_string(WTERMSIG(status)));
  } else {
    crash(how);
  }
}
