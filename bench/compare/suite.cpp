// An ordinary Google Benchmark suite: five kernels at ten sizes.
#include <benchmark/benchmark.h>

#include <cstdlib>

#include "kernels.hpp"

namespace {

void run(benchmark::State& state, std::uint64_t (*kernel)(const kernels::Numbers&)) {
  kernels::Numbers numbers(static_cast<std::size_t>(state.range(0)));
  std::uint32_t next = 0;
  for (std::uint32_t& number : numbers) number = next += 1 + next * 2654435761U % 97;
  for ([[maybe_unused]] const auto& iteration : state) {
    for (int call = 0; call < kernels::calls; ++call) benchmark::DoNotOptimize(kernel(numbers));
  }
}

// hyperfine times whole programs, so for it both sides must do a fixed number of iterations.
template <class Benchmark>
void configure(Benchmark* benchmark) {
  benchmark->DenseRange(100, 1000, 100);
  if (const char* iterations = std::getenv("SUITE_ITERATIONS"))
    benchmark->Iterations(std::strtoll(iterations, nullptr, 10));
}

[[maybe_unused]] const bool registered = [] {
  configure(benchmark::RegisterBenchmark("hash", run, kernels::hash));
  configure(benchmark::RegisterBenchmark("sum", run, kernels::sum));
  configure(benchmark::RegisterBenchmark("search", run, kernels::search));
  configure(benchmark::RegisterBenchmark("digits", run, kernels::digits));
  configure(benchmark::RegisterBenchmark("allocate", run, kernels::allocate));
  return true;
}();

}  // namespace
