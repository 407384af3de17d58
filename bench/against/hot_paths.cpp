// What a guard costs under each kind of observer. It uses only the API of release 1.0, so that it
// builds against any commit since.
#include <benchmark/benchmark.h>

#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/record_function.hpp>
#include <recfn/statistics.hpp>

#include <vector>

namespace {

[[gnu::noinline]] void guarded() {
  RECFN_FUNCTION();
  benchmark::ClobberMemory();
}

void call_guard(benchmark::State& state) {
  for ([[maybe_unused]] const auto& iteration : state) guarded();
}

recfn::Observer empty_observer() {
  return recfn::Observer([](const recfn::Call&) {}, [](const recfn::Call&) {});
}

void observers(benchmark::State& state, std::size_t count, const recfn::Observer& observer) {
  std::vector<recfn::ObserverHandle> handles(count);
  for (recfn::ObserverHandle& handle : handles) handle = recfn::add_global_observer(observer);
  call_guard(state);
}

template <class Recorder>
void recorder(benchmark::State& state) {
  const Recorder running;
  call_guard(state);
}

}  // namespace

BENCHMARK(call_guard)->Name("idle");
BENCHMARK_CAPTURE(observers, one, 1, empty_observer());
BENCHMARK_CAPTURE(observers, four, 4, empty_observer());
BENCHMARK_CAPTURE(observers, with_ids, 1, empty_observer().needs_ids());
BENCHMARK_CAPTURE(observers, sampled, 1, empty_observer().sampling(1e-4));
BENCHMARK_CAPTURE(observers, filtered_out, 1, empty_observer().categories("db"));
BENCHMARK(recorder<recfn::Statistics>)->Name("statistics");
BENCHMARK(recorder<recfn::FlightRecorder>)->Name("flight_recorder");
