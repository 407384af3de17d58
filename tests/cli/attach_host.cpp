// A program to attach to. It answers each line on stdin with one on stdout.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <recfn/observer.hpp>
#include <recfn/record_function.hpp>
#include <recfn/statistics.hpp>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <iostream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace {

void work_for_ever() {
  for (;;) {
    RECFN_SCOPE("outer", "size", 3);
    for (int i = 0; i < 2; ++i) {
      RECFN_SCOPE("inner");
      ::usleep(200);
    }
  }
}

void allocate_for_ever() {
  for (;; ::usleep(200)) {
    void* volatile block = std::malloc(10);
    std::free(block);
    ::operator delete(::operator new(11));
  }
}

// As hand-written context switches leave it: small, and with a return address that is none.
void work_on_fiber() {
  constexpr std::size_t page = 4096;
  auto* const pages =
      static_cast<char*>(::mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ::mprotect(pages + page, page, PROT_READ | PROT_WRITE);
  ::usleep(1);  // The lazy binder needs more stack.
#if defined(__x86_64__)
  asm volatile("mov %0, %%rsp\n\tpush %1\n\tjmp *%2"
               :
               : "r"(pages + page + page / 2), "r"(0xDEAD'DEAD'DEAD'DEAD), "r"(&work_for_ever)
               : "memory");
#else
  ucontext_t fiber{};
  ::getcontext(&fiber);
  fiber.uc_stack = {pages + page, 0, page / 2};
  ::makecontext(&fiber, work_for_ever, 0);
  ::setcontext(&fiber);
#endif
}

void run_guards_in_handler() {
  std::signal(SIGALRM, [](int) { RECFN_SCOPE("alarm"); });
  const itimerval often{{0, 1000}, {0, 1000}};
  ::setitimer(ITIMER_REAL, &often, nullptr);
}

// 0 if the child is rid of the tool.
int status_of_child() {
  const pid_t child = ::fork();
  if (child == 0) {
    { RECFN_SCOPE("child"); }
    const auto threads = std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    ::_exit(recfn::is_active() ? 1 : threads == 1 || RECFN_HAS_SANITIZER ? 0 : 2);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

int status_of_exiting_child() {
  const pid_t child = ::fork();
  if (child == 0) {
    { RECFN_SCOPE("child"); }
    std::exit(3);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

// All are alive at once.
void run_thousands_of_threads() {
  std::promise<void> all_started;
  const std::shared_future<void> started = all_started.get_future();
  std::vector<std::thread> threads(2000);
  for (std::thread& thread : threads) {
    thread = std::thread([started] {
      RECFN_SCOPE("waiting");
      started.wait();
    });
  }
  all_started.set_value();
  for (std::thread& thread : threads) thread.join();
}

// The file gets a descriptor that recfn may just have had, and keeps it. Gives the file's size.
long close_all_and_append() {
  for (int descriptor = 3; descriptor < 1024; ++descriptor) ::close(descriptor);
  const int file = ::open("host.db", O_WRONLY | O_CREAT | O_APPEND, 0600);
  return ::write(file, "m", 1) == 1 ? ::lseek(file, 0, SEEK_END) : -1;
}

void run_slow_request() {
  RECFN_SCOPE("request");
  void* volatile block = std::malloc(1000);
  ::usleep(2000);
  std::free(block);
}

long obey(const std::string& order) {
  static std::optional<recfn::Statistics> own;
  if (order == "work") std::thread(work_for_ever).detach();
  if (order == "allocate") std::thread(allocate_for_ever).detach();
  if (order == "fiber") std::thread(work_on_fiber).detach();
  if (order == "end main") ::pthread_exit(nullptr);
  if (order == "alarms") run_guards_in_handler();
  if (order == "observe") own.emplace();
  if (order == "count") {
    for (int i = 0; i < 100'000; ++i) {
      RECFN_SCOPE("counted");
    }
  }
  if (order == "counted" && own) return static_cast<long>(own->snapshot().find("counted")->samples);
  if (order == "fork") return status_of_child();
  if (order == "fork and exit") return status_of_exiting_child();
  if (order == "threads") run_thousands_of_threads();
  if (order == "close all") return close_all_and_append();
  if (order == "request") run_slow_request();
  if (order == "exit") std::exit(7);
  if (order == "exec") ::execlp("sleep", "sleep", "1000", nullptr);
  return order == "active" && recfn::is_active() ? 1 : 0;
}

}  // namespace

int main() {
  for (std::string order; std::getline(std::cin, order);) std::cout << obey(order) << std::endl;
}
