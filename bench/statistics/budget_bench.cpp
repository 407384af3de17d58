// What an overhead budget costs, and how near its estimates come: short scopes are called without
// pause, and a rare one ten times a second, next to the same work without guards.
//
// The Statistics stays on while the two sides take turns, so it finds the thread idle half of the
// time and samples more than it would under full load. That errs against the budget.
#include <recfn/statistics.hpp>
#include <recfn/timer.hpp>

#include <chrono>
#include <cstdint>
#include <cstdio>

#include "support/flags.hpp"

namespace {

using Clock = std::chrono::steady_clock;

// Keeps the CPU's units busy, so a guard cannot hide in their idle slots.
__attribute__((noinline)) void wide_work(int rounds) {
  std::uint64_t lanes[4] = {1, 2, 3, 4};
  for (int round = 0; round < rounds; ++round) {
#pragma GCC unroll 4
    for (std::uint64_t& lane : lanes) {
      lane = (lane ^ (lane >> 7)) + 0x9E37;
      asm volatile("" : "+r"(lane));
    }
  }
}

// Waits on each result in turn, as when chasing pointers.
__attribute__((noinline)) void serial_work(int rounds) {
  static std::uint64_t state = 1;
  std::uint64_t value = state;
  for (int round = 0; round < rounds; ++round) value = (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9;
  state = value | 1;
}

class Load {
 public:
  Load(void (*work)(int), double nanoseconds) : work_(work) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      const recfn::Seconds time = recfn::Timer([this] { work_(rounds_); })
                                      .blocked_autorange({recfn::Seconds(0.05)})
                                      .median();
      rounds_ = 1 + static_cast<int>(rounds_ * nanoseconds / (time.count() * 1e9));
    }
  }

  void run_bare(std::int64_t calls) {
    recfn::do_not_optimize(Clock::now());
    for (; calls > 0; --calls) work_(rounds_);
  }

  void run_guarded(std::int64_t calls) {
    if (const Clock::time_point now = Clock::now(); now >= next_rare_) {
      RECFN_SCOPE("rare");
      next_rare_ = now + std::chrono::milliseconds(100);
      ++rare_calls;
    }
    hot_calls += calls;
    for (; calls > 0; --calls) {
      RECFN_SCOPE("hot");
      work_(rounds_);
    }
  }

  std::int64_t hot_calls = 0;
  std::int64_t rare_calls = 0;

 private:
  void (*work_)(int);
  int rounds_ = 100;
  Clock::time_point next_rare_{};
};

double percent_over(double value, double truth) { return (value / truth - 1) * 100; }

void report(const char* title, Load load, double budget, double seconds) {
  recfn::StatisticsOptions options;
  options.overhead_budget = budget;
  recfn::Statistics statistics(options);

  recfn::PairedOptions paired;
  paired.min_run_time = paired.max_run_time = recfn::Seconds(seconds);
  paired.block_time = recfn::Seconds(1e-3);  // Long enough to hold many samples.
  const recfn::PairedResult result = recfn::compare_paired(
      recfn::Timer::from_block([&](std::int64_t calls) { load.run_bare(calls); }),
      recfn::Timer::from_block([&](std::int64_t calls) { load.run_guarded(calls); }), paired);

  const recfn::Summary summary = statistics.stop();
  const recfn::ScopeStats& hot = *summary.find("hot");
  const auto hot_calls = static_cast<double>(load.hot_calls);
  const double true_total = result.baseline.mean().count() * 1e9 * hot_calls;
  std::printf("%-7s %5.1f%% %6.0f %+8.2f%% %+8.2f%% %8.2f%% %8.4f %+8.2f%% %+8.2f%% %5llu/%lld\n",
              title, budget * 100, result.baseline.median().count() * 1e9,
              percent_over(result.ratio.estimate, 1), percent_over(result.mean_ratio, 1),
              static_cast<double>(summary.overhead.count()) / true_total * 100, hot.sampling_rate,
              percent_over(static_cast<double>(hot.calls), hot_calls),
              percent_over(static_cast<double>(hot.total.count()), true_total),
              static_cast<unsigned long long>(summary.find("rare")->calls),
              static_cast<long long>(load.rare_calls));
}

}  // namespace

int main(int argc, char** argv) {
  double seconds = 4;
  double budget = 0.01;
  double nanoseconds = 200;
  bench::Flags("Measures the cost and the accuracy of Statistics under an overhead budget.")
      .add("seconds", seconds, "How long each comparison under the budget runs", 0.1)
      .add("budget", budget, "The overhead budget")
      .add("nanoseconds", nanoseconds, "The length of the hot scope", 10)
      .parse(argc, argv);

  std::puts("                      slowdown: of the       own     rate   error of the hot   rare");
  std::puts(
      "work    budget     ns    median      mean  estimate              calls     total  "
      "seen/made");
  const Load wide(wide_work, nanoseconds);
  const Load serial(serial_work, nanoseconds);
  report("wide", wide, budget, seconds);
  report("wide", wide, 0, seconds / 4);
  report("serial", serial, budget, seconds);
  report("serial", serial, 0, seconds / 4);
}
