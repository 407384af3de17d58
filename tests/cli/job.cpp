// A program with guards, for the tests of the recfn command: job CALLS [ENDING].
#include <sys/wait.h>
#include <unistd.h>

#include <recfn/record_function.hpp>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

int main(int argc, char** argv) {
  const std::string_view ending = argc > 2 ? argv[2] : "";
  const pid_t parent = ::getpid();
  const bool is_child = (ending == "fork" || ending == "orphan") && ::fork() == 0;
  while (is_child && ending == "orphan" && ::getppid() == parent) ::usleep(1000);
  for (int i = std::atoi(argv[1]); i > 0; --i) {
    RECFN_SCOPE("step");
    RECFN_SCOPE("a, b");
  }
  if (ending == "fork") ::wait(nullptr);
  if (ending == "kill") std::raise(SIGKILL);
  if (ending == "pause") {
    std::puts("ready");
    std::fflush(stdout);
    for (;;) ::pause();
  }
  return ending == "fail" ? 7 : 0;
}
