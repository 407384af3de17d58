// Guards at 10,000 distinct sites, called in a shuffled order, so that code, site records and the
// observers' tables miss the nearer caches. scripts/bench.sh adds up the functions' sizes by name.
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>
#include <recfn/timer.hpp>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <random>
#include <vector>

#include "support/flags.hpp"

// clang-format off
#define TEN(make, n) make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) \
                     make(n##5) make(n##6) make(n##7) make(n##8) make(n##9)
#define HUNDRED(make, n) TEN(make, n##0) TEN(make, n##1) TEN(make, n##2) TEN(make, n##3) \
    TEN(make, n##4) TEN(make, n##5) TEN(make, n##6) TEN(make, n##7) TEN(make, n##8) TEN(make, n##9)
#define THOUSAND(make, n) HUNDRED(make, n##0) HUNDRED(make, n##1) HUNDRED(make, n##2) \
    HUNDRED(make, n##3) HUNDRED(make, n##4) HUNDRED(make, n##5) HUNDRED(make, n##6) \
    HUNDRED(make, n##7) HUNDRED(make, n##8) HUNDRED(make, n##9)
#ifdef __clang_analyzer__  // A linter learns as much from ten.
#define ALL(make) TEN(make, site)
#else
#define ALL(make) THOUSAND(make, site0) THOUSAND(make, site1) THOUSAND(make, site2) \
    THOUSAND(make, site3) THOUSAND(make, site4) THOUSAND(make, site5) THOUSAND(make, site6) \
    THOUSAND(make, site7) THOUSAND(make, site8) THOUSAND(make, site9)
#endif
// clang-format on

namespace {

// The body may throw, as most code may, so the guard needs its clean-up path too.
void (*volatile body)() = [] {};

// The statement after the call keeps it from becoming a jump, and the functions from being merged.
#define DEFINE(name)          \
  void bare_##name() {        \
    body();                   \
    asm volatile("# " #name); \
  }                           \
  void guarded_##name() {     \
    RECFN_SCOPE(#name);       \
    body();                   \
    asm volatile("# " #name); \
  }
#define LIST_BARE(name) bare_##name,
#define LIST_GUARDED(name) guarded_##name,

ALL(DEFINE)
using Function = void (*)();
Function bare[] = {ALL(LIST_BARE)};
Function guarded[] = {ALL(LIST_GUARDED)};
constexpr std::size_t sites = std::size(bare);

recfn::Timer pass_over(Function (&functions)[sites]) {
  std::shuffle(std::begin(functions), std::end(functions), std::mt19937(1));
  return recfn::Timer([&functions] {
    for (const Function function : functions) function();
  });
}

// `setting` is whatever keeps the observers in place.
template <class... Setting>
void print_cost(const char* name, double seconds, const Setting&...) {
  recfn::PairedOptions options;
  options.min_run_time = options.max_run_time = recfn::Seconds(seconds);
  const auto added = recfn::compare_paired(pass_over(bare), pass_over(guarded), options).difference;
  const auto each = [](recfn::Seconds time) { return time.count() * 1e9 / sites; };
  std::printf("%-18s %7.1f ns added (95%%: %.1f to %.1f)\n", name, each(added.estimate),
              each(added.low), each(added.high));
}

}  // namespace

int main(int argc, char** argv) {
  double seconds = 0.5;
  bench::Flags("Measures guards at 10,000 sites.")
      .add("time", seconds, "Seconds for each comparison")
      .parse(argc, argv);

  std::printf("%zu sites, each with a record of %zu bytes\n", sites, sizeof(recfn_site));
  const auto empty = [] { return recfn::Observer(nullptr, nullptr); };
  print_cost("idle", seconds);
  print_cost("sampled at 1e-4", seconds, recfn::add_global_observer(empty().sampling(1e-4)));
  print_cost("one observer", seconds, recfn::add_global_observer(empty()));
  print_cost("profiler", seconds, recfn::Profiler());
  print_cost("statistics", seconds, recfn::Statistics());
}
