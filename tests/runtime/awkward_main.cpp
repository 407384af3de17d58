// Runs awkward_host.cpp, which is either linked in or a library. As a library, it puts recfn after
// the C library in the order in which names are looked up.
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <string>

extern "C" int run_awkward_host(int argc, char** argv);

namespace {

#ifdef __GLIBC__
const auto set_handler = &::ssignal;
#else
const auto set_handler = &::signal;
#endif

// Handlers that are there before recfn is.
void handle_early(std::string_view how) {
  if (how == "abort handler returns")
    set_handler(SIGABRT, [](int) { (void)!::write(STDOUT_FILENO, "handled\n", 8); });
  if (how == "exit during a handled crash")
    set_handler(SIGSEGV, [](int signal) { set_handler(signal, SIG_DFL); });
  if (how == "hangup ignored") set_handler(SIGHUP, SIG_IGN);
  if (how == "no stderr from the start") ::close(STDERR_FILENO);
}

#ifdef __GLIBC__
void before_libraries(int argc, char** argv, char**) { handle_early(argc > 1 ? argv[1] : ""); }
__attribute__((used, section(".preinit_array"))) const auto first_of_all = &before_libraries;
#else
// musl has no such array, and passes no arguments. This comes before a static recfn.
__attribute__((constructor(101))) void before_recfn() {
  std::ifstream words("/proc/self/cmdline");
  std::string how;
  for (int i = 0; i < 2; ++i) std::getline(words, how, '\0');
  words.close();
  handle_early(how);
}
#endif

}  // namespace

int main(int argc, char** argv) { return run_awkward_host(argc, argv); }
