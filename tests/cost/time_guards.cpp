// Prints the nanoseconds that a guard adds to an empty function, for bench/platforms_bench.py. It
// builds on every system.
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

namespace {

void bare() {}
void guarded() { RECFN_SCOPE("subject"); }

double nanoseconds_for(void (*function)()) {
  void (*volatile const subject)() = function;
  constexpr int calls = 20'000;
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) subject();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - began)
             .count() /
         calls;
}

template <class Observing>
void measure(const char* name, const Observing& /*meanwhile*/) {
  std::vector<double> added(51);
  for (double& time : added) time = nanoseconds_for(guarded) - nanoseconds_for(bare);
  std::sort(added.begin(), added.end());
  std::printf("%s: %.2f\n", name, added[added.size() / 2]);
}

}  // namespace

int main() {
  recfn::Observer empty([](const recfn::Call&) {}, [](const recfn::Call&) {});
  measure("idle", 0);
  measure("one observer", recfn::add_global_observer(empty));
  measure("sampled at 1e-4", recfn::add_global_observer(empty.sampling(1e-4)));
  measure("Statistics", recfn::Statistics());
  measure("Profiler", recfn::Profiler());
}
