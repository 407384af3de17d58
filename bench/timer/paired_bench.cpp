// Can a 2% slowdown of a microsecond loop be found on this machine, how quickly, and with how many
// false alarms? compare_paired and Google Benchmark get the same pair.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include <fmt/format.h>

#ifdef RECFN_HAVE_GOOGLE_BENCHMARK
#include <benchmark/benchmark.h>
#endif

#include <recfn/timer.hpp>

#include "support/flags.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using recfn::Seconds;
using recfn::Verdict;

// One chain of dependent steps, so that its time is proportional to their number, even across
// calls.
__attribute__((noinline)) void spin(int steps) {
  static std::uint64_t carried = 1;
  std::uint64_t state = carried;
  for (int i = 0; i < steps; ++i) {
    state = state * 6364136223846793005 + 1;
    recfn::do_not_optimize(state);
  }
  carried = state;
}

recfn::Timer spinner(int steps) {
  return recfn::Timer([steps] { spin(steps); });
}

// Threads that work and rest at random, as other jobs on a shared machine do.
class Load {
 public:
  explicit Load(int threads) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this, i] { work(i + 1); });
  }
  ~Load() {
    done_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  void work(int seed) const {
    std::mt19937 random(seed);
    const auto a_while = [&] { return std::chrono::microseconds(random() % 20'000); };
    std::vector<char> memory(std::size_t{4} << 20);
    while (!done_) {
      for (const auto end = Clock::now() + a_while(); Clock::now() < end;) {
        std::fill(memory.begin(), memory.end(), 1);
        recfn::do_not_optimize(memory);
      }
      std::this_thread::sleep_for(a_while());
    }
  }

  std::atomic<bool> done_{false};
  std::vector<std::thread> threads_;
};

struct Tally {
  std::map<Verdict, int> verdicts;
  std::vector<Seconds> times;
};

void compare_once(int baseline_steps, int candidate_steps, Tally& tally) {
  const Clock::time_point start = Clock::now();
  const recfn::PairedResult result =
      compare_paired(spinner(baseline_steps), spinner(candidate_steps));
  tally.times.emplace_back(Clock::now() - start);
  ++tally.verdicts[result.verdict];
}

double milliseconds(const std::vector<Seconds>& times, double quantile) {
  return 1e3 * recfn::Measurement(1, times).quantile(quantile).count();
}

void print(const char* name, Tally& tally) {
  fmt::print(
      "  {:<10} slower {}, faster {}, same {}, inconclusive {}; median {:.1f} ms, longest {:.1f} "
      "ms\n",
      name, tally.verdicts[Verdict::slower], tally.verdicts[Verdict::faster],
      tally.verdicts[Verdict::same], tally.verdicts[Verdict::inconclusive],
      milliseconds(tally.times, 0.5), milliseconds(tally.times, 1));
}

#ifdef RECFN_HAVE_GOOGLE_BENCHMARK
class TimeCollector : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      real.push_back(run.GetAdjustedRealTime());
      cpu.push_back(run.GetAdjustedCPUTime());
    }
  }

  std::vector<double> real;
  std::vector<double> cpu;
};

void run_google_benchmark(int steps, int slower_steps, int runs, double min_time) {
  benchmark::ClearRegisteredBenchmarks();
  for (const int count : {steps, slower_steps}) {
    benchmark::RegisterBenchmark("spin", [count](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) spin(count);
    })->MinTime(min_time);
  }
  int ordered_by_real = 0;
  int ordered_by_cpu = 0;
  std::vector<Seconds> times;
  for (int run = 0; run < runs; ++run) {
    TimeCollector collector;
    const Clock::time_point start = Clock::now();
    benchmark::RunSpecifiedBenchmarks(&collector);
    times.emplace_back(Clock::now() - start);
    ordered_by_real += collector.real.at(1) > collector.real.at(0) ? 1 : 0;
    ordered_by_cpu += collector.cpu.at(1) > collector.cpu.at(0) ? 1 : 0;
  }
  fmt::print(
      "  min_time {} s, {} runs: in the right order in {} by real time and {} by CPU time; median "
      "{:.1f} ms\n",
      min_time, runs, ordered_by_real, ordered_by_cpu, milliseconds(times, 0.5));
}
#endif

const char* outcome(bool met) { return met ? "met" : "MISSED"; }

}  // namespace

int main(int argc, char** argv) {
  int runs = 100;
  int peer_runs = 10;
  double peer_min_time = 0.5;
  int load_threads = 0;
  bench::Flags("Counts right and wrong verdicts on two loops that differ by 2%.")
      .add("runs", runs, "Comparisons of each kind")
      .add("peer-runs", peer_runs, "Runs of Google Benchmark at --peer-min-time")
      .add("peer-min-time", peer_min_time, "Seconds for each loop; 0.5 is its default", 0.001)
      .add("load", load_threads, "Threads that compete for the machine in bursts", 0)
      .parse(argc, argv);

  const Seconds step_time = spinner(1000).measure({0.05}).median() / 1000;
  const int fiftieth = std::max(1, static_cast<int>(std::lround(Seconds{1e-6} / step_time / 50)));
  const int steps = 50 * fiftieth;
  fmt::print("A loop of {} steps ({:.2f} us) against one of {}\n\n", steps,
             1e6 * step_time.count() * steps, steps + fiftieth);

  const Load load(load_threads);
  Tally slowed;
  Tally identical;
  for (int run = 0; run < runs; ++run) {
    compare_once(steps, steps + fiftieth, slowed);
    compare_once(steps, steps, identical);
  }
  fmt::print("compare_paired, {} runs each\n", runs);
  print("2% slower", slowed);
  print("identical", identical);
  const int false_verdicts =
      identical.verdicts[Verdict::slower] + identical.verdicts[Verdict::faster];
  fmt::print("  targets: found in 95% {}; median within 100 ms {}; at most 1% false {}\n\n",
             outcome(100 * slowed.verdicts[Verdict::slower] >= 95 * runs),
             outcome(milliseconds(slowed.times, 0.5) <= 100),
             outcome(100 * false_verdicts <= runs));

#ifdef RECFN_HAVE_GOOGLE_BENCHMARK
  fmt::print("Google Benchmark, one loop after the other (a coin gets half the orders right)\n");
  run_google_benchmark(steps, steps + fiftieth, peer_runs, peer_min_time);
  run_google_benchmark(steps, steps + fiftieth, runs, 0.005);
#else
  fmt::print("Google Benchmark was not found, so it is left out.\n");
#endif
}
