// What `cpu` and the allocation hook cost, and how close `cpu` comes to the thread's CPU clock.
// Costs are in CPU time, but for that of a sleep.
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>
#include <recfn/timer.hpp>

#include <dlfcn.h>

#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "support/flags.hpp"

namespace {

using namespace std::chrono_literals;

double seconds_each = 1;

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void compute(std::int64_t rounds) {
  std::uint64_t hash = 1;
  for (; rounds > 0; --rounds) {
    hash = hash * hash + 7;
    recfn::do_not_optimize(hash);
  }
}

auto computing(recfn::Seconds time) {
  static const recfn::Seconds each =
      recfn::Timer([] { compute(100'000); }).clock(thread_cpu_time).measure().median();
  return [rounds = static_cast<std::int64_t>(time / each * 100'000)] { compute(rounds); };
}

void compare(const char* title, const recfn::Timer& without, const recfn::Timer& with) {
  recfn::PairedOptions options;
  options.min_run_time = options.max_run_time = recfn::Seconds(seconds_each);
  options.block_time =
      2ms;  // Long enough to hold its share of the readings that come by the clock.
  const recfn::PairedResult result = recfn::compare_paired(without, with, options);
  std::printf("%-34s %10.1f %10.1f %7.3f  (%.3f to %.3f)\n", title,
              result.baseline.median().count() * 1e9, result.candidate.median().count() * 1e9,
              result.ratio.estimate, result.ratio.low, result.ratio.high);
}

// Each side starts an observer of its own for each of its turns.
template <class Observer, class Options, class Work>
void compare_cpu(const char* title, Work work, bool sleeps = false) {
  std::optional<Observer> observer;
  const auto timer = [&](bool cpu) {
    Options options;
    options.cpu = cpu;
    return recfn::Timer([work] {
             RECFN_SCOPE("scope");
             work();
           })
        .clock(sleeps ? nullptr : std::function(thread_cpu_time))
        .on_enter([&observer, options] { observer.emplace(options); })
        .on_leave([&observer] { observer.reset(); });
  };
  compare(title, timer(false), timer(true));
}

// Both sides call through a pointer, as a program's calls of malloc do.
void compare_hook() {
  const auto timer = [](void* module) {
    return recfn::Timer([take = reinterpret_cast<void* (*)(std::size_t)>(::dlsym(module, "malloc")),
                         give = reinterpret_cast<void (*)(void*)>(::dlsym(module, "free"))] {
             give(take(64));
           })
        .clock(thread_cpu_time);
  };
  compare("hook, malloc and free", timer(::dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD)),
          timer(RTLD_DEFAULT));
}

// The clock is read around the whole loop, since a reading inside it would be most of a short
// scope.
void check_accuracy(const char* title, const std::function<void()>& work, unsigned rivals,
                    const std::function<void()>& rival_work = {}) {
  std::atomic<bool> done{false};
  std::vector<std::thread> threads;
  threads.reserve(rivals);
  while (threads.size() < rivals) {
    threads.emplace_back([&] {
      while (!done.load()) rival_work();
    });
  }
  recfn::StatisticsOptions options;
  options.cpu = true;
  recfn::Statistics statistics(options);
  const auto scope = [&] {
    RECFN_SCOPE("work");
    work();
  };
  scope();
  statistics.reset();
  const auto end = std::chrono::steady_clock::now() + recfn::Seconds(seconds_each / 2);
  const std::chrono::nanoseconds before = thread_cpu_time();
  while (std::chrono::steady_clock::now() < end) scope();
  const auto by_clock = static_cast<double>((thread_cpu_time() - before).count());
  done.store(true);
  for (std::thread& thread : threads) thread.join();

  const recfn::ScopeStats row = statistics.stop().rows.at(0);
  const auto percent = [&](double time) {
    return 100 * time / static_cast<double>(row.total.count());
  };
  const auto share = [&](recfn::Measure measure) {
    const recfn::MeasureStats* stats = recfn::find_measure(row.measures, measure);
    return stats != nullptr ? percent(static_cast<double>(stats->total)) : NAN;
  };
  std::printf("%-34s %8.1f %8.1f %9.1f %8.1f %+8.2f\n", title, share(recfn::Measure::cpu),
              share(recfn::Measure::blocked), share(recfn::Measure::preempted), percent(by_clock),
              share(recfn::Measure::cpu) - percent(by_clock));
}

}  // namespace

int main(int argc, char** argv) {
  bench::Flags("Measures the cost and the accuracy of `cpu`, and the cost of the allocation hook.")
      .add("seconds", seconds_each, "How long each comparison runs", 0.01)
      .parse(argc, argv);

  std::printf("%-34s %10s %10s %7s\n", "ns a call", "without", "with", "ratio");
  using recfn::Statistics, recfn::StatisticsOptions;
  compare_cpu<Statistics, StatisticsOptions>("cpu, Statistics, empty scope", [] {});
  compare_cpu<recfn::Profiler, recfn::ProfilerOptions>("cpu, Profiler, empty scope", [] {});
  compare_cpu<Statistics, StatisticsOptions>("cpu, Statistics, scope of 10 us", computing(10us));
  compare_cpu<Statistics, StatisticsOptions>("cpu, Statistics, scope of 100 us", computing(100us));
  compare_cpu<Statistics, StatisticsOptions>("cpu, Statistics, scope of 1 ms", computing(1ms));
  compare_cpu<Statistics, StatisticsOptions>(
      "cpu, Statistics, shortest sleep", [] { std::this_thread::sleep_for(1us); }, true);
  compare_hook();

  std::printf("\n%-34s %8s %8s %9s %8s %8s\n", "% of the scope's time", "CPU", "blocked",
              "preempted", "clock", "error");
  const auto spin = computing(100us);
  std::mutex mutex;
  const auto spin_under_lock = [&] {
    {
      const std::lock_guard<std::mutex> lock(mutex);
      spin();
    }
    spin();
  };
  check_accuracy("spinning", spin, 0);
  check_accuracy(
      "sleeping", [&] { spin(), std::this_thread::sleep_for(1ms); }, 0);
  check_accuracy("locking", spin_under_lock, 3, spin_under_lock);
  check_accuracy("oversubscribed", computing(5ms), 2 * std::thread::hardware_concurrency(), spin);
}
