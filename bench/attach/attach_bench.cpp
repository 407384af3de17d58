// Has `recfn record` attach to this very program, whose one thread runs guards and watches the
// clock. It reports the time until the first scope is observed, and the thread's longest stalls.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fmt/format.h>
#include <recfn/record_function.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

std::atomic<Clock::time_point> first_observed{};
std::atomic<Clock::duration> longest_gap{};
std::atomic<bool> is_done{false};

// An input is computed only for a scope that is recorded.
int note_observed() {
  if (first_observed.load() == Clock::time_point()) first_observed.store(Clock::now());
  return 0;
}

void run_guards() {
  for (Clock::time_point last = Clock::now(); !is_done.load();) {
    RECFN_SCOPE("step", "input", note_observed());
    for (int i = 0; i < 1000; ++i) {
      const Clock::time_point now = Clock::now();
      if (now - last > longest_gap.load()) longest_gap.store(now - last);
      last = now;
    }
  }
}

bool run_program(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (::posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0)
    ::waitpid(child, &status, 0);
  return status == 0;
}

void print_row(const char* title, std::vector<double> times) {
  std::sort(times.begin(), times.end());
  fmt::print("{:<44} {:8.2f} {:8.2f} {:8.2f}\n", title, times[times.size() / 2],
             times[times.size() * 9 / 10], times.back());
}

}  // namespace

int main() {
  constexpr int rounds = 50;
  const std::string own_id = std::to_string(::getpid());
  const std::string file = std::string(RECFN_SCRATCH) + "/attach_bench.pftrace";
  std::thread worker(run_guards);
  std::vector<double> delays;
  std::vector<double> stalls;
  std::vector<double> stalls_alone;
  const auto take_gap = [] { return Milliseconds(longest_gap.exchange({})).count(); };
  for (int round = 0; round < rounds; ++round) {
    take_gap();
    first_observed.store({});
    const Clock::time_point began = Clock::now();
    if (!run_program({RECFN_COMMAND, "record", own_id, "--for=100ms", "--inputs", "--out", file}))
      break;
    stalls.push_back(take_gap());
    delays.push_back(Milliseconds(first_observed.load() - began).count());
    run_program({"sleep", std::to_string(Milliseconds(Clock::now() - began).count() / 1000)});
    stalls_alone.push_back(take_gap());
  }
  is_done.store(true);
  worker.join();
  if (delays.size() < rounds) return 1;

  fmt::print("{:<44} {:>8} {:>8} {:>8}\n", fmt::format("Milliseconds, in {} rounds", rounds),
             "median", "p90", "most");
  fmt::print("{:<44} {:8.2f}\n", "The first attach, to the first scope", delays[0]);
  print_row("From recfn record to the first scope", delays);
  print_row("Longest stall while it runs", stalls);
  print_row("Longest stall while sleep runs for as long", stalls_alone);
}
