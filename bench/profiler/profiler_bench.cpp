// What profiling adds to chains of matrix products, and what a guard gains by keeping its view of
// the observers in the thread.
#include <dlfcn.h>
#include <dnnl.h>

#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/timer.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <numeric>
#include <thread>
#include <vector>

#include "locked_registry.hpp"
#include "support/flags.hpp"
#include "ways.hpp"

namespace {

constexpr int iterations = 256;
constexpr int parallel_tasks = 4;

void require(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "profiler_bench: %s\n", otherwise);
  std::exit(1);
}

// Each product stays on its own thread, so that only the tasks run in parallel.
void use_one_thread_for_each_product() {
  static void* const set_threads = ::dlsym(RTLD_DEFAULT, "omp_set_num_threads");
  if (set_threads != nullptr) reinterpret_cast<void (*)(int)>(set_threads)(1);
}

// Each step replaces a row's values with their mean, so they neither overflow nor vanish.
class Chain {
 public:
  explicit Chain(int size)
      : size_(size),
        value_(static_cast<std::size_t>(size) * static_cast<std::size_t>(size)),
        next_(value_.size()),
        weights_(value_.size(), 1 / static_cast<float>(size)) {
    std::iota(value_.begin(), value_.end(), 1.0F);
  }

  void multiply(int times) {
    use_one_thread_for_each_product();
    for (; times > 0; --times) {
      RECFN_SCOPE("mm");
      require(dnnl_sgemm('N', 'N', size_, size_, size_, 1, value_.data(), size_, weights_.data(),
                         size_, 0, next_.data(), size_) == dnnl_success,
              "dnnl_sgemm failed");
      value_.swap(next_);
    }
  }

  bool is_normal() const {
    return std::all_of(value_.begin(), value_.end(), [](float x) { return std::isnormal(x); });
  }

 private:
  int size_;
  std::vector<float> value_;
  std::vector<float> next_;
  std::vector<float> weights_;
};

void run_payload(std::vector<Chain>& chains) {
  if (chains.size() == 1) return chains[0].multiply(iterations);
  std::vector<std::future<void>> tasks;
  tasks.reserve(chains.size());
  for (Chain& chain : chains) {
    tasks.push_back(
        std::async(std::launch::async, [&] { chain.multiply(iterations / parallel_tasks); }));
  }
}

// With profiling on, a timing covers the start of the profiler and its stop.
double milliseconds_for(std::vector<Chain>& chains, bool profiling) {
  const auto began = std::chrono::steady_clock::now();
  if (profiling) {
    recfn::Profiler profiler;
    run_payload(chains);
    require(profiler.stop().size() == iterations, "the trace lacks scopes");
  } else {
    run_payload(chains);
  }
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began)
      .count();
}

void print_timings(int size, const char* profiling, const std::vector<double>& times) {
  const auto count = static_cast<double>(times.size());
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / count;
  double squares = 0;
  for (const double time : times) squares += (time - mean) * (time - mean);
  const std::string shape = std::to_string(size) + "x" + std::to_string(size);
  std::printf("  %-9s %-9s %12.4f %12.4f %16.3f\n", shape.c_str(), profiling, mean,
              std::sqrt(squares / (count - 1)), mean * 1000 / iterations);
  std::fflush(stdout);
}

void measure_payload(const std::string& payload, const std::vector<int>& sizes, int timings) {
  std::printf("\nPayload: %s; %d iterations, %d timings\n", payload.c_str(), iterations, timings);
  std::printf("  %-9s %-9s %12s %12s %16s\n", "size", "profiling", "mean, ms", "stddev, ms",
              "iteration, us");
  for (const int size : sizes) {
    std::vector<Chain> chains(payload == "loop" ? 1 : parallel_tasks, Chain(size));
    milliseconds_for(chains, true);
    std::vector<double> times[2];
    // Off, on, on, off: neither side always follows the other.
    for (int turn = 0; turn < 2 * timings; ++turn) {
      const int side = (turn + 1) / 2 % 2;
      times[side].push_back(milliseconds_for(chains, side == 1));
    }
    for (const Chain& chain : chains) require(chain.is_normal(), "the values did not stay finite");
    print_timings(size, "off", times[0]);
    print_timings(size, "on", times[1]);
  }
}

BENCH_SCOPE_FUNCTION void cached_guard() {
  RECFN_SCOPE("subject");
  recfn::clobber_memory();
}

BENCH_SCOPE_FUNCTION void locked_guard() {
  const bench::LockedGuard guard("subject");
  recfn::clobber_memory();
}

recfn::Timer on_threads(int threads, void (*run)(std::int64_t)) {
  return recfn::Timer::from_block([=](std::int64_t calls) {
    std::vector<std::future<void>> others;
    for (int i = 1; i < threads; ++i) others.push_back(std::async(std::launch::async, run, calls));
    run(calls);
  });
}

void compare_registries(const char* observers, double seconds) {
  recfn::PairedOptions options;
  options.min_run_time = options.max_run_time = recfn::Seconds(seconds);
  // Long beside the start of a thread.
  options.block_time = std::chrono::milliseconds(5);
  const int cores = std::max(2, static_cast<int>(std::thread::hardware_concurrency()));
  for (const int threads : {1, std::min(cores, parallel_tasks)}) {
    const recfn::PairedResult result =
        recfn::compare_paired(on_threads(threads, &bench::repeat<locked_guard>),
                              on_threads(threads, &bench::repeat<cached_guard>), options);
    std::printf("  %-10s %7d %12.1f %12.1f %9.3f\n", observers, threads,
                result.baseline.median().count() * 1e9, result.candidate.median().count() * 1e9,
                result.ratio.estimate);
  }
}

void measure_caching(double seconds) {
  // The C library's mutex skips its atomic instructions until a process has had a second thread.
  std::thread([] {}).join();
  std::puts("\nA call with one guard, beside a registry under a mutex");
  std::printf("  %-10s %7s %12s %12s %9s\n", "observers", "threads", "mutex, ns", "recfn, ns",
              "ratio");
  compare_registries("none", seconds);
  const auto handle = recfn::add_global_observer(
      recfn::Observer([](const recfn::Call&) {}, [](const recfn::Call&) {}));
  require(bench::add_locked_observer({[](const char*) {}, [](const char*) {}}), "no room");
  compare_registries("one, empty", seconds);
  bench::clear_locked_observers();
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string> parts{"loop", "parallel", "caching"};
  std::vector<int> sizes{1, 32, 128, 256, 512};
  int timings = 100;
  double seconds = 0.5;
  bench::Flags("What profiling adds to 256 chained matrix products, in one loop or in 4 tasks.")
      .add("parts", parts, "What to measure", parts)
      .add("sizes", sizes, "The sides of the matrices")
      .add("timings", timings, "Timings of each case", 2)
      .add("time", seconds, "Seconds for each comparison with the mutex", 0.001)
      .parse(argc, argv);
  for (const std::string& part : parts) {
    if (part == "caching") {
      measure_caching(seconds);
    } else {
      measure_payload(part, sizes, timings);
    }
  }
}
