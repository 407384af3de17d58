// A replacement for Google Benchmark's benchmark_main. Under `recfn compare` the program stays
// alive and measures whenever it is asked; otherwise it is an ordinary Google Benchmark program.
//
// It is installed as source and compiled into the program, so that it fits whichever release of
// Google Benchmark that has. It needs only C++11, and no library of recfn's.
#include <benchmark/benchmark.h>

// The command compares only on Linux.
#ifndef __linux__
BENCHMARK_MAIN();
#else
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <string>

namespace {

// Leaves out the context, which takes longer to write than a turn lasts.
struct RecfnTurnReporter : benchmark::JSONReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
};

// Sends a message, and waits for a request for the next turn. Each ends with a NUL.
bool recfn_exchange(int socket, const std::string& message) {
  for (std::size_t sent = 0; sent <= message.size();) {
    const ssize_t count =
        ::send(socket, message.c_str() + sent, message.size() + 1 - sent, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) sent += static_cast<std::size_t>(count);
  }
  for (char request[256];;) {
    const ssize_t count = ::recv(socket, request, sizeof request, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0 && request[count - 1] == '\0') return true;
  }
}

// The flags say what to run. Returns whether any turn was asked for.
bool recfn_take_turns() {
  const char* const variable = std::getenv("RECFN_COMPARE_SOCKET");
  if (variable == nullptr) return false;
  const int socket = static_cast<int>(std::strtol(variable, nullptr, 10));
  ::unsetenv("RECFN_COMPARE_SOCKET");
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  if (!recfn_exchange(socket, "benchmarks 1")) return false;
  for (;;) {
    std::ostringstream json;
    json << "{\"benchmarks\": [";
    RecfnTurnReporter reporter;
    reporter.SetOutputStream(&json);
    benchmark::RunSpecifiedBenchmarks(&reporter);
    if (!recfn_exchange(socket, json.str())) return true;
  }
}

}  // namespace

// Weak, so that a program's own main wins, as it does over one in a library.
__attribute__((weak)) int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  if (!recfn_take_turns()) benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
#endif
