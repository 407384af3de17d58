// A test frame for programs that fork, exit, replace the allocator or unload code, where a test
// library would get in the way. It does not use recfn.
#pragma once

#include <semaphore.h>
#include <sys/types.h>

#include <functional>
#include <initializer_list>

#define CHECK(condition) ((condition) ? void() : ::process::fail(__FILE__, __LINE__, #condition))

/// Compares two integers, and shows both if the comparison fails.
#define CHECK_THAT(left, comparison, right)                                             \
  do {                                                                                  \
    const auto check_left = static_cast<long long>(left);                               \
    const auto check_right = static_cast<long long>(right);                             \
    if (!(check_left comparison check_right)) {                                         \
      ::process::fail(__FILE__, __LINE__, #left " " #comparison " " #right, check_left, \
                      check_right);                                                     \
    }                                                                                   \
  } while (false)

/// For a function that stands in for one of the C library's.
#ifdef __GLIBC__
#define LIBC_NOEXCEPT noexcept
#else
#define LIBC_NOEXCEPT
#endif

#define CASE(function) \
  ::process::Case { #function, function }

namespace process {

#ifdef RECFN_SANITIZED
inline constexpr bool sanitized = true;
#else
inline constexpr bool sanitized = false;
#endif

[[noreturn]] void fail(const char* file, int line, const char* what);
[[noreturn]] void fail(const char* file, int line, const char* what, long long left,
                       long long right);

/// Ends the case as skipped, or under RECFN_NO_SKIP=1 as failed.
[[noreturn]] void skip(const char* why);

struct Case {
  const char* name;
  void (*run)();
};

/// Runs each case, or the one that the argument names, in a child process. Gives the exit code.
int run_cases(int argc, char** argv, std::initializer_list<Case> cases);

/// Forks a child that is killed if it hangs. Gives 0 in the child.
pid_t fork_child();

/// The exit code of a child, or 128 plus the signal that killed it.
int wait_for(pid_t child);

/// Runs the function in a child that then exits normally, and gives wait_for()'s answer.
int in_child(const std::function<void()>& function);

/// Orders two threads, without a mutex.
class Semaphore {
 public:
  Semaphore() { ::sem_init(&semaphore_, 0, 0); }
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { ::sem_destroy(&semaphore_); }

  void post() { ::sem_post(&semaphore_); }
  void wait() {
    while (::sem_wait(&semaphore_) != 0) {
    }
  }

 private:
  sem_t semaphore_;
};

}  // namespace process
