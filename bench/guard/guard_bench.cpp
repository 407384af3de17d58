// What a guard costs, case by case, beside libtorch's.
#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include "cases.hpp"
#include "subjects.hpp"

namespace {

void add_benchmark(const std::string& name, const bench::Side& side, bool on_two_threads) {
  auto* added = benchmark::RegisterBenchmark(name.c_str(), [side](benchmark::State& state) {
    // The threads meet at both ends of the loop, so the observers are in place for all of it.
    const bench::Setting setting =
        state.thread_index() == 0 && side.arrange ? side.arrange() : nullptr;
    for ([[maybe_unused]] const auto& iteration : state) side.subject();
  });
  // With several threads the CPU column is the one to read: it is a call's cost to its own thread.
  if (on_two_threads) added->Threads(1)->Threads(2);
}

void print_help() {
  std::printf(
      "guard_bench [--ratio_time=<seconds for each paired comparison; 0 leaves them out>]\n"
      "and Google Benchmark's flags, such as --benchmark_filter=<regex>, "
      "--benchmark_min_time=<seconds>\n");
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, print_help);
  double ratio_time = 0.5;
  for (int i = 1; i < argc; ++i) {
    constexpr std::string_view flag = "--ratio_time=";
    char* end = argv[i];
    if (std::string_view(argv[i]).rfind(flag, 0) == 0 && argv[i][flag.size()] != '\0') {
      ratio_time = std::strtod(argv[i] + flag.size(), &end);
    }
    if (end == argv[i] || *end != '\0' || !(ratio_time >= 0 && ratio_time < 1e6)) {
      std::fprintf(stderr, "guard_bench: bad argument '%s'; try --help\n", argv[i]);
      return 2;
    }
  }

  add_benchmark("bare", {bench::bare}, true);
  for (const bench::Case& each : bench::cases()) {
    add_benchmark("recfn/" + each.name, each.ours, each.on_two_threads);
    if (each.libtorch.subject != nullptr) {
      add_benchmark("libtorch/" + each.name, each.libtorch, each.on_two_threads);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  if (ratio_time > 0) bench::print_ratios(ratio_time);
}
