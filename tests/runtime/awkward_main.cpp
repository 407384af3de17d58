// Runs awkward_host.cpp, which is either linked in or a library. As a library, it puts recfn after
// the C library in the order in which names are looked up.
#include <unistd.h>

#include <csignal>
#include <string_view>

extern "C" int run_awkward_host(int argc, char** argv);

namespace {

// Handlers that are there before recfn is.
void handle_early(int argc, char** argv, char**) {
  const std::string_view how = argc > 1 ? argv[1] : "";
  if (how == "abort handler returns")
    ::ssignal(SIGABRT, [](int) { (void)!::write(STDOUT_FILENO, "handled\n", 8); });
  if (how == "exit during a handled crash")
    ::ssignal(SIGSEGV, [](int signal) { ::ssignal(signal, SIG_DFL); });
  if (how == "hangup ignored") ::ssignal(SIGHUP, SIG_IGN);
  if (how == "no stderr from the start") ::close(STDERR_FILENO);
}
__attribute__((used, section(".preinit_array"))) const auto before_libraries = &handle_early;

}  // namespace

int main(int argc, char** argv) { return run_awkward_host(argc, argv); }
