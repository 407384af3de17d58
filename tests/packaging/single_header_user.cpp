// Uses each part of the single header, and prints what the optional ones give.
#include "recfn.hpp"

#include <chrono>
#include <cstdio>
#include <exception>
#include <string>

namespace {

template <class Action>
void attempt(const char* what, Action action) {
  try {
    std::printf("%s: %zu\n", what, action());
  } catch (const std::exception& error) {
    std::printf("%s: %s\n", what, error.what());
  }
}

}  // namespace

int main() {
  recfn::Profiler profiler;
  for (int step = 0; step < 3; ++step) {
    RECFN_SCOPE("guarded_step", "step", step);
  }
  const recfn::Trace trace = profiler.stop();
  for (const char* path : {"trace.pftrace", "trace.json", "trace.json.gz"}) {
    attempt(path, [&] {
      recfn::save(trace, path);
      return recfn::load_trace(path).size();
    });
  }

  std::chrono::nanoseconds now{};
  recfn::Timer timer([&] { now += std::chrono::milliseconds(1); });
  timer.clock([&] { return now; });
  const recfn::Measurement measurement = timer.timeit(10);
  std::printf("median %g s\n", measurement.median().count());
  attempt("measurements", [&] {
    return recfn::parse_measurements(recfn::to_json(recfn::Compare({measurement}))).size();
  });
}
