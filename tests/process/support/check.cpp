#include "support/check.hpp"

#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace process {
namespace {

constexpr int skipped = 77;
constexpr unsigned seconds_until_hung = 120;

}  // namespace

void fail(const char* file, int line, const char* what) {
  std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  std::_Exit(1);
}

void fail(const char* file, int line, const char* what, long long left, long long right) {
  std::fprintf(stderr, "%s:%d: failed: %s, with %lld and %lld\n", file, line, what, left, right);
  std::_Exit(1);
}

void skip(const char* why) {
  const char* forbidden = std::getenv("RECFN_NO_SKIP");
  std::fprintf(stderr, "cannot run: %s\n", why);
  std::_Exit(forbidden != nullptr && std::strcmp(forbidden, "1") == 0 ? 1 : skipped);
}

pid_t fork_child() {
  std::fflush(nullptr);
  const pid_t child = ::fork();
  CHECK(child >= 0);
  if (child == 0) {
#ifdef __linux__
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    ::alarm(seconds_until_hung);
  }
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0) CHECK(errno == EINTR);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int in_child(const std::function<void()>& function) {
  const pid_t child = fork_child();
  if (child != 0) return wait_for(child);
  function();
  std::exit(0);
}

int run_cases(int argc, char** argv, std::initializer_list<Case> cases) {
  int result = 0;
  bool ran = false;
  for (const Case& one : cases) {
    if (argc > 1 && std::strcmp(argv[1], one.name) != 0) continue;
    ran = true;
    const int code = in_child(one.run);
    if (code == 0 || code == skipped) {
      std::printf("%-7s %s\n", code == 0 ? "passed" : "skipped", one.name);
      if (result == 0) result = code;
    } else {
      std::printf("FAILED  %s, with exit code %d\n", one.name, code);
      result = 1;
    }
  }
  CHECK(ran);
  return result;
}

}  // namespace process
