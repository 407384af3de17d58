// What a recorded scope costs in time and memory, beside the bare clock reads and the peers.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <recfn/export.hpp>
#include <recfn/profiler.hpp>
#include <recfn/timer.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "support/flags.hpp"
#include "ways.hpp"

namespace {

using bench::Way;
using Figures = std::array<double, 4>;

template <class Action>
double nanoseconds_for(Action action) {
  const auto began = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - began).count();
}

double resident_bytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(::sysconf(_SC_PAGESIZE));
}

// A user's first recording finds no memory that was used before, and nor does a new process.
Figures in_new_process(const std::function<Figures()>& measure) {
  static auto* const shared = static_cast<Figures*>(
      ::mmap(nullptr, sizeof(Figures), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::fflush(stdout);
  const pid_t child = ::fork();
  if (child == 0) {
    *shared = measure();
    std::_Exit(0);
  }
  int status = -1;
  if (::waitpid(child, &status, 0) != child || status != 0) {
    std::fputs("recording_bench: a measuring process failed\n", stderr);
    std::_Exit(1);
  }
  return *shared;
}

template <class Pick>
double median_over(int rounds, Pick pick) {
  std::vector<double> values(static_cast<std::size_t>(rounds));
  for (std::size_t round = 0; round < values.size(); ++round) values[round] = pick(round);
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void measure_fresh(int scopes, int rounds) {
  std::vector<Way> ways{bench::two_reads_and_a_store(), bench::profiler()};
#ifdef RECFN_BENCH_HAS_TRACY
  ways.push_back(bench::tracy_zone());
#endif
  std::vector<std::vector<Figures>> results(ways.size());
  for (std::size_t round = 0; round < static_cast<std::size_t>(rounds); ++round) {
    for (std::size_t turn = 0; turn < ways.size(); ++turn) {
      const std::size_t index = (round + turn) % ways.size();
      results[index].push_back(in_new_process([&]() -> Figures {
        ways[index].prepare(scopes);
        const double before = resident_bytes();
        const double time = nanoseconds_for([&] { ways[index].run(scopes); });
        return {time / scopes, (resident_bytes() - before) / scopes};
      }));
    }
  }
  std::printf("\nFresh memory: %d scopes in a new process, median of %d\n", scopes, rounds);
  std::printf("  %-34s %9s %9s %9s\n", "", "ns", "ratio", "bytes");
  for (std::size_t i = 0; i < ways.size(); ++i) {
    std::printf("  %-34s %9.1f %9.2f %9.1f\n", ways[i].name.c_str(),
                median_over(rounds, [&](auto r) { return results[i][r][0]; }),
                median_over(rounds, [&](auto r) { return results[i][r][0] / results[0][r][0]; }),
                median_over(rounds, [&](auto r) { return results[i][r][1]; }));
  }
}

void compare_warm(const Way& baseline, const std::vector<Way>& ways, double seconds) {
  const auto timer_for = [](const Way& way) {
    return recfn::Timer::from_block(way.run, way.prepare, way.release);
  };
  std::vector<recfn::Timer> timers;
  timers.reserve(ways.size());
  for (const Way& way : ways) timers.push_back(timer_for(way));
  recfn::PairedOptions options;
  options.min_run_time = options.max_run_time = recfn::Seconds(seconds);
  // Long enough to pass through several chunks, and out of the nearer caches.
  options.block_time = std::chrono::milliseconds(4);
  const auto results = recfn::compare_paired(timer_for(baseline), timers, options);

  std::printf("\nWarm memory, beside %s (%.1f ns)\n", baseline.name.c_str(),
              results[0].baseline.median().count() * 1e9);
  std::printf("  %-34s %9s %9s\n", "", "ns", "ratio");
  for (std::size_t i = 0; i < ways.size(); ++i) {
    const recfn::PairedResult& result = results[i];
    std::printf("  %-34s %9.1f %9.3f  [%.3f, %.3f]\n", ways[i].name.c_str(),
                result.candidate.median().count() * 1e9, result.ratio.estimate, result.ratio.low,
                result.ratio.high);
  }
}

void measure_warm(double seconds, bool with_lttng) {
  compare_warm(
      bench::two_counter_reads(),
      {bench::empty_function(), bench::two_reads_and_a_store(), bench::observer_that_reads_twice(),
       bench::profiler(), bench::flight_recorder(), bench::profiler_with_rich_scopes()},
      2 * seconds);
  compare_warm(bench::profiler(), {bench::flight_recorder()}, seconds);
#ifdef RECFN_BENCH_HAS_TRACY
  compare_warm(bench::tracy_zone(), {bench::profiler()}, seconds);
#else
  std::puts("\nTracy: not found when this was built");
#endif
  if (!with_lttng) {
    std::puts("LTTng-UST: left out; run with_lttng.sh recording_bench --lttng");
  } else if (const auto lttng = bench::lttng_tracepoints()) {
    compare_warm(*lttng, {bench::profiler()}, seconds);
  }
}

Figures measure_after(int scopes) {
  recfn::Profiler profiler;
  for (int i = 0; i < scopes / 2; ++i) {
    RECFN_SCOPE("outer");
    RECFN_SCOPE("inner");
  }
  const auto file = std::filesystem::temp_directory_path() /
                    ("recording_bench-" + std::to_string(::getpid()) + ".json");
  recfn::Trace trace;
  const double stop = nanoseconds_for([&] { trace = profiler.stop(); });
  const double summarise =
      nanoseconds_for([&] { recfn::do_not_optimize(recfn::summarize(trace)); });
  const double save = nanoseconds_for([&] { recfn::save(trace, file); });
  std::filesystem::remove(file);
  const auto kept = static_cast<double>(std::max<std::size_t>(trace.size(), 1));
  return {stop / kept, summarise / kept, save / kept, kept};
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> parts{"fresh", "warm", "after"};
  std::vector<int> sizes{1'000'000, 10'000'000};
  int rounds = 5;
  double seconds = 1;
  bool with_lttng = false;
  bench::Flags("What a recorded scope costs, beside the bare clock reads and the peers.")
      .add("parts", parts, "What to measure", parts)
      .add("scopes", sizes, "The sizes of the recordings, for fresh and after")
      .add("rounds", rounds, "Recordings of each size")
      .add("time", seconds, "Seconds for each comparison on warm memory", 0.001)
      .add("lttng", with_lttng, "Also measure LTTng-UST, which needs a session")
      .parse(argc, argv);
  const auto wanted = [&](const char* part) {
    return std::count(parts.begin(), parts.end(), part);
  };

  // First, while this process has no used memory to hand down.
  if (wanted("fresh") != 0) {
    for (const int scopes : sizes) measure_fresh(scopes, rounds);
  }
  if (wanted("warm") != 0) measure_warm(seconds, with_lttng);
  if (wanted("after") == 0) return 0;

  std::printf("\nAfter the recording: ns for each scope, median of %d\n", rounds);
  std::printf("  %10s %9s %9s %9s\n", "scopes", "stop", "summarize", "JSON");
  for (const int scopes : sizes) {
    std::vector<Figures> results(static_cast<std::size_t>(rounds));
    for (Figures& result : results) result = in_new_process([&] { return measure_after(scopes); });
    const auto median = [&](std::size_t figure) {
      return median_over(rounds, [&](auto round) { return results[round][figure]; });
    };
    std::printf("  %10.0f %9.1f %9.1f %9.1f\n", median(3), median(0), median(1), median(2));
  }
}
