// Programs that live and end in ways that a library can spoil. The argument picks one. Each runs 20
// scopes named "work" first, and gives the files of its own names that start with "host".
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <recfn/environment.hpp>
#include <recfn/record_function.hpp>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>

namespace {

int* volatile nowhere = nullptr;
const char* own_path = nullptr;

void say(const std::string& text, int descriptor = STDOUT_FILENO) {
  if (::write(descriptor, text.data(), text.size()) < 0) std::_Exit(3);
}

void work(int calls = 20) {
  for (int i = 0; i < calls; ++i) RECFN_BEGIN("work").end();
}

[[noreturn]] void wait_for_ever() {
  for (;;) ::pause();
}

void wait_for_a_line() {
  say("ready\n");
  char byte = 0;
  if (::read(STDIN_FILENO, &byte, 1) < 0) std::_Exit(3);
}

void start_idle_threads(int count, int calls) {
  static std::atomic<int> started{0};
  static int calls_each = 0;
  calls_each = calls;
  pthread_attr_t small{};
  ::pthread_attr_init(&small);
  ::pthread_attr_setstacksize(&small, 128 << 10);
  for (int i = 0; i < count; ++i) {
    pthread_t thread{};
    const auto run = [](void*) -> void* {
      for (int call = 0; call < calls_each; ++call) RECFN_BEGIN("idle").end();
      ++started;
      wait_for_ever();
    };
    if (::pthread_create(&thread, &small, run, nullptr) != 0) std::_Exit(4);
  }
  while (started < count) std::this_thread::yield();
}

// Ends the process as soon as a crash dump is begun, which without one is never.
void race_a_crash(void (*end)(int)) {
  start_idle_threads(8, 20'000);
  std::thread([] { *nowhere = 1; }).detach();
  while (::access("dump-crash.json", F_OK) != 0) std::this_thread::yield();
  end(0);
}

void fill_stderr() {
  int ends[2];
  if (::pipe(ends) != 0 || ::dup2(ends[1], STDERR_FILENO) < 0) std::_Exit(3);
  say(std::string(static_cast<std::size_t>(::fcntl(ends[1], F_GETPIPE_SZ)), 'x'), ends[1]);
}

#ifdef __GLIBC__
// As in a module that calls the C library by a name that recfn does not stand in front of.
void call_the_replaced_handler() {
  static sighandler_t earlier = nullptr;
  earlier = ::ssignal(SIGTERM, [](int) { say("handled\n"); });
  siginfo_t info{};
  if (earlier != SIG_DFL) {
    reinterpret_cast<void (*)(int, siginfo_t*, void*)>(reinterpret_cast<void*>(earlier))(
        SIGTERM, &info, nullptr);
  }
  std::raise(SIGTERM);
}

// malloc_stats() writes to stderr while it holds the heap's lock.
void raise_inside_malloc(int signal) {
  static FILE* const real_stderr = stderr;
  static int signal_to_raise = 0;
  signal_to_raise = signal;
  start_idle_threads(1, 0);
  cookie_io_functions_t functions{};
  functions.write = [](void*, const char*, std::size_t size) {
    stderr = real_stderr;
    std::raise(signal_to_raise);
    return static_cast<ssize_t>(size);
  };
  FILE* trap = ::fopencookie(nullptr, "w", functions);
  std::setvbuf(trap, nullptr, _IONBF, 0);
  stderr = trap;
  ::malloc_stats();
  wait_for_ever();
}
#endif

void handle_if_default() {
  struct sigaction present {};
  ::sigaction(SIGINT, nullptr, &present);
  if (present.sa_handler == SIG_DFL) std::signal(SIGINT, [](int) { say("handled\n"); });
  if (std::signal(SIGHUP, SIG_IGN) == SIG_DFL) say("was the default\n");
  std::raise(SIGINT);
  std::raise(SIGHUP);
}

void report_memory_error() {
  siginfo_t info{};
  info.si_signo = SIGBUS;
  info.si_code = BUS_MCEERR_AO;
  ::syscall(SYS_rt_tgsigqueueinfo, ::getpid(), ::getpid(), SIGBUS, &info);
}

void in_child(const std::function<void()>& body) {
  const pid_t child = ::fork();
  if (child == 0) body(), ::_exit(0);
  int status = 0;
  ::waitpid(child, &status, 0);
  say("child: " + std::to_string(status) + "\n");
}

void say_thread_count() {
  const std::filesystem::directory_iterator threads("/proc/self/task");
  say("threads: " + std::to_string(std::distance(threads, {})) + "\n");
}

void say_status(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind(key, 0) == 0) say(line.substr(key.size()) + "\n");
  }
}

// The dump goes to a pipe, which holds its writer still in the middle of it.
void close_descriptors_during_a_dump() {
  work(20'000);
  std::raise(SIGUSR2);
  ::dup2(::open("pipe.json", O_RDONLY), STDIN_FILENO);
  char bytes[4096];
  std::string dump(bytes, static_cast<std::size_t>(::read(STDIN_FILENO, bytes, 1)));
  for (int descriptor = 3; descriptor < 64; ++descriptor) ::close(descriptor);
  for (int files = 0; files < 8; ++files) ::open("host.db", O_WRONLY | O_CREAT | O_APPEND, 0600);
  for (ssize_t count = 0; (count = ::read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
    dump.append(bytes, static_cast<std::size_t>(count));
  for (int descriptor = 3; descriptor < 11; ++descriptor) say("m", descriptor);
  say(dump);
}

void become_daemon(bool by_hand) {
  RECFN_SCOPE("whole run");
  if (by_hand) {
    const pid_t parent = ::getpid();
    if (::fork() != 0) ::_exit(0);
    while (::getppid() == parent) std::this_thread::yield();
  } else if (::daemon(1, 1) != 0) {
    std::exit(3);
  }
  work(1000);
}

// With one arena, some thread nearly always has the heap's lock.
void wait_beside_busy_heap() {
#ifdef __GLIBC__
  ::mallopt(M_ARENA_MAX, 1);
#endif
  for (int i = 0; i < 2; ++i) {
    std::thread([] {
      for (int calls = 0;; ++calls) {
        void* volatile block = std::malloc(3000);
        std::free(block);
        if (static std::atomic<bool> sent; calls == 100'000 && !sent.exchange(true))
          ::syscall(SYS_kill, ::getpid(), SIGTERM);
      }
    }).detach();
  }
  ::poll(nullptr, 0, -1);
  say("the wait failed");
}

// Never destroyed, since some of them exit while the heap is locked.
// clang-format off
const auto& hosts = *new std::map<std::string, std::function<void()>>{
  {"returns", [] {}},
  {"segfault", [] { *nowhere = 1; }},
  {"abort", [] { std::abort(); }},
  {"abort handler returns", [] { ::kill(::getpid(), SIGABRT); }},
  {"memory error", report_memory_error},
  {"exit during a crash", [] { race_a_crash(std::exit); }},
  {"_exit during a crash", [] { race_a_crash(::_exit); }},
  {"exit during a handled crash", [] { race_a_crash(std::exit); }},
  {"full stderr", fill_stderr},
  {"segfault with full stderr", [] { fill_stderr(), *nowhere = 1; }},
  {"TERM with full stderr", [] { fill_stderr(), std::raise(SIGTERM); }},
  {"stderr reused", [] { ::close(STDERR_FILENO), say("mine", ::open("host.db", O_WRONLY | O_CREAT | O_CLOEXEC, 0600)); }},
  {"stderr closed by stdio", [] { std::fclose(stderr), say("mine", ::creat("host.db", 0600)); }},
  {"no stderr from the start", [] { say("mine", ::creat("host.db", 0600)); }},
  {"INT", [] { std::printf("never flushed"), std::raise(SIGINT), say("went on"); }},
  {"TERM", [] { ::kill(::getpid(), SIGTERM), wait_for_ever(); }},
  {"HUP", [] { start_idle_threads(2, 1), std::raise(SIGHUP); }},
  {"TERM beside a busy heap", wait_beside_busy_heap},
  {"TERM sent by a thread that then exits", [] { std::thread([] { ::kill(::getpid(), SIGTERM), ::_exit(1); }).join(); }},
  {"hangup ignored", [] { std::raise(SIGHUP); }},
  {"TERM raised again by a handler", [] {
    std::signal(SIGTERM, [](int signal) { std::signal(signal, SIG_DFL), std::raise(signal); });
    std::raise(SIGTERM); }},
  {"handles what has the default action", handle_if_default},
  {"exit in a handler", [] { std::signal(SIGALRM, [](int) { std::printf("flushed once"), std::exit(7); }), std::raise(SIGALRM); }},
  {"exit inside scopes", [] { RECFN_SCOPE("whole run"); work(3), std::exit(5); }},
  {"results before _exit", [] { recfn::write_results(), ::_exit(5); }},
  {"pthread_exit", [] { std::thread([] { std::printf("last thread"); }).detach(), ::pthread_exit(nullptr); }},
  {"child counts its threads", [] { in_child(say_thread_count); }},
  {"child gets TERM", [] { RECFN_SCOPE("whole run"); in_child([] { std::raise(SIGTERM); }); }},
  {"child works and gets TERM", [] { in_child([] { work(5), std::raise(SIGTERM); }); }},
  {"daemon", [] { become_daemon(false); }},
  {"daemon by hand", [] { become_daemon(true); }},
  {"starts a helper", [] { in_child([] { ::execl(own_path, own_path, "helper", nullptr); }); }},
  {"helper", [] { work(1); }},
  {"waits", wait_for_a_line},
  {"closes descriptors", close_descriptors_during_a_dump},
  {"quiet threads", [] { start_idle_threads(100, 1), say_status("VmData:"); }},
  {"busy threads dump", [] { start_idle_threads(100, 20'000), std::raise(SIGUSR2); }},
  {"busy threads crash", [] { start_idle_threads(100, 20'000), work(20'000), *nowhere = 1; }},
#ifdef __GLIBC__
  {"TERM inside malloc", [] { raise_inside_malloc(SIGTERM); }},
  {"calls the replaced handler", call_the_replaced_handler},
  {"exit in a handler inside malloc", [] { std::signal(SIGALRM, [](int) { std::exit(7); }), raise_inside_malloc(SIGALRM); }},
#endif
};
// clang-format on

}  // namespace

extern "C" __attribute__((visibility("default"))) int run_awkward_host(int argc, char** argv) {
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  own_path = argv[0];
  work();
  hosts.at(argc > 1 ? argv[1] : "")();
  return 0;
}
