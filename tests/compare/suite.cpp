// Benchmarks of every kind, for the tests of `recfn compare`. Variables make it either side: FACTOR
// scales the times of those that change, and NEW makes some fail. Manual times need no quiet
// machine.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace {

const bool is_new = std::getenv("NEW") != nullptr;
const double factor = std::getenv("FACTOR") != nullptr ? std::atof(std::getenv("FACTOR")) : 1;

void take_time(benchmark::State& state, double share) {
  for (auto _ : state) state.SetIterationTime(share * 1e-3);
}

auto* add_manual(const char* name, double share) {
  return benchmark::RegisterBenchmark(name, take_time, share)->UseManualTime();
}

void multiply(double count) {
  std::uint64_t value = 1;
  for (int i = 0; i < count * factor; ++i) benchmark::DoNotOptimize(value = value * 3 + 1);
}

void computes(benchmark::State& state) {
  for (auto _ : state) multiply(1000);
}

void sleeps(benchmark::State& state) {
  for (auto _ : state) std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void starts_a_thread(benchmark::State& state) {
  for (auto _ : state) std::thread(multiply, 5e6).join();
}

void fails(benchmark::State& state, void (*how)(benchmark::State&)) {
  if (is_new) how(state);
  take_time(state, 1);
}

// It leaves its own id and a child's in the file "hanging".
void hang(benchmark::State&) {
  if (const pid_t child = ::fork(); child != 0) {
    std::ofstream("hanging.part") << ::getpid() << ' ' << child;
    std::rename("hanging.part", "hanging");
  }
  for (;;) ::pause();
}

void crash(benchmark::State&) {
  std::fputs("out of cheese\n", stderr);
  std::raise(SIGKILL);
}

struct Table : benchmark::Fixture {};
BENCHMARK_DEFINE_F(Table, fixture)(benchmark::State& state) { take_time(state, factor); }
BENCHMARK_REGISTER_F(Table, fixture)->Args({1, 2})->UseManualTime();

bool register_all() {
  if (const char* text = std::getenv("PRINT")) std::fputs(text, stdout);
  add_manual("basic/changes", factor);
  add_manual("basic/steady", 1);
  add_manual(is_new ? "basic/added" : "basic/removed", 1);

  add_manual("name/f<a, b>(x*)[1]{2}+?|^$\\.\"`&", factor);
  add_manual("name/a.c", factor);
  add_manual("name/abc", 1);
  add_manual("name/two\nlines", factor);
  add_manual("name/twice", 1);
  add_manual("name/twice", factor);

  add_manual("option/repeated", factor)->Repetitions(3);
  add_manual("option/aggregates", factor)->Repetitions(3)->ReportAggregatesOnly();
  add_manual("option/counted", factor)->Iterations(3);
  add_manual("option/long", factor)->MinTime(2)->Unit(benchmark::kMillisecond);
  add_manual("option/threaded", factor)->Threads(2);

  benchmark::RegisterBenchmark("clock/computes", computes);
  benchmark::RegisterBenchmark("clock/sleeps", sleeps);
  benchmark::RegisterBenchmark("clock/starts_a_thread", starts_a_thread);
  benchmark::RegisterBenchmark("clock/threads", computes)->Threads(2);

  const auto add_failing = [](const char* name, void (*how)(benchmark::State&)) {
    benchmark::RegisterBenchmark(name, fails, how)->UseManualTime();
  };
  add_failing("fails/skips", [](benchmark::State& state) { state.SkipWithError("no GPU"); });
  add_failing("fails/crashes", crash);
  add_failing("fails/exits", [](benchmark::State&) { std::_Exit(0); });
  add_failing("fails/hangs", hang);
  return true;
}

const bool registered = register_all();

}  // namespace
