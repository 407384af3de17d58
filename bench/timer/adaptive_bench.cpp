// How adaptive_autorange behaves on real work, and what the stopping rules themselves cost.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

#include <fmt/format.h>

#include <recfn/timer.hpp>

#include "support/flags.hpp"

namespace {

using recfn::Measurement;
using recfn::Seconds;

recfn::Timer sum_of(std::size_t size) {
  return recfn::Timer([values = std::vector<float>(size, 1)] {
    return std::accumulate(values.begin(), values.end(), 0.0F);
  });
}

const char* yes_or_no(bool answer) { return answer ? "yes" : "NO"; }

void show_sizes(const recfn::AdaptiveOptions& options) {
  fmt::print("Sums of floats\n");
  std::vector<Measurement> results;
  for (const std::size_t size : {100, 50'000, 1'000'000}) {
    const Measurement& m = results.emplace_back(sum_of(size).adaptive_autorange(options));
    fmt::print("  {:>7} floats: median {:9.3f} us, {:>5} calls a block, {} blocks, {}\n", size,
               1e6 * m.median().count(), m.number_per_run(), m.size(), to_string(m.stop_reason()));
  }
  fmt::print("  in the right order: {}; smaller blocks for larger arrays: {}\n\n",
             yes_or_no(results[0].median() < results[1].median() &&
                       results[1].median() < results[2].median()),
             yes_or_no(results[0].number_per_run() > results[1].number_per_run() &&
                       results[1].number_per_run() > results[2].number_per_run()));
}

void show_thresholds(recfn::AdaptiveOptions options, int runs) {
  fmt::print("Blocks taken for 1000000 floats, the mean of {} runs\n", runs);
  const recfn::Timer timer = sum_of(1'000'000);
  std::vector<double> means;
  for (const double threshold : {0.5, 0.1, 0.01, 0.001}) {
    options.threshold = threshold;
    double blocks = 0;
    for (int run = 0; run < runs; ++run) {
      blocks += static_cast<double>(timer.adaptive_autorange(options).size());
    }
    fmt::print("  threshold {:<5}: {:.1f}\n", threshold, means.emplace_back(blocks / runs));
  }
  fmt::print("  fewer at the loosest than at the tightest: {}\n\n",
             yes_or_no(means.front() < means.back()));
}

void show_consistency(const recfn::AdaptiveOptions& options, int runs) {
  const recfn::Timer timer = sum_of(50'000);
  int converged = 0;
  int warned = 0;
  std::vector<Seconds> medians;
  for (int run = 0; run < runs; ++run) {
    const Measurement m = timer.adaptive_autorange(options);
    converged += m.stop_reason() == recfn::StopReason::converged ? 1 : 0;
    warned += m.has_warnings() ? 1 : 0;
    medians.push_back(m.median());
  }
  const Measurement all(1, medians);
  fmt::print(
      "{} runs on 50000 floats, {} s allowed for each\n  converged {}, warned {}; "
      "nine medians in ten lie from {:.2f} to {:.2f} us\n\n",
      runs, options.max_run_time.count(), converged, warned, 1e6 * all.quantile(0.05).count(),
      1e6 * all.quantile(0.95).count());
}

// On a simulated clock the statement costs nothing, and what is left is the Timer's own work.
void show_rule_cost(int most_blocks) {
  fmt::print("The Timer's own time for each block, in runs that never converge\n");
  std::minstd_rand random(1);
  std::chrono::nanoseconds now{0};
  recfn::Timer timer([&] { now += std::chrono::nanoseconds(500'000 + random() % 1'000'000); });
  timer.clock([&] { return now; }).progress(false);
  const auto nanoseconds_a_block = [](const auto& run) {
    const auto start = std::chrono::steady_clock::now();
    const auto blocks = static_cast<double>(run().size());
    return 1e9 * Seconds(std::chrono::steady_clock::now() - start).count() / blocks;
  };
  for (std::int64_t blocks = 1000; blocks <= most_blocks; blocks *= 10) {
    const Seconds limit = std::chrono::milliseconds(blocks);
    const double adaptive = nanoseconds_a_block([&] {
      return timer.adaptive_autorange({1e-9, limit, limit});
    });
    const double measure = nanoseconds_a_block([&] { return timer.measure({1e-9, limit, limit}); });
    const double log_n = std::log2(static_cast<double>(blocks));
    fmt::print(
        "  {:>7} blocks: adaptive_autorange {:.0f} ns ({:.1f} x log2 n), measure {:.0f} ns ({:.1f} "
        "x log2 n)\n",
        blocks, adaptive, adaptive / log_n, measure, measure / log_n);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int runs = 1000;
  double max_run_time = 0.25;
  int most_blocks = 1'000'000;
  bench::Flags("Shows how adaptive_autorange behaves on sums of small, medium and large arrays.")
      .add("runs", runs, "Runs over which to count convergence and warnings")
      .add("max-run-time", max_run_time, "Seconds allowed for each run", 0.001)
      .add("blocks", most_blocks, "The longest run in which to time the stopping rules", 1000)
      .parse(argc, argv);

  recfn::AdaptiveOptions options;
  options.max_run_time = Seconds{max_run_time};
  show_sizes(options);
  show_thresholds(options, std::min(runs, 10));
  show_consistency(options, runs);
  show_rule_cost(most_blocks);
}
