// A benchmark without a main of its own.
#include <benchmark/benchmark.h>

static void empty_loop(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::ClobberMemory();
}
BENCHMARK(empty_loop);
