// Makes 100,000 calls in each setting, for callgrind to count what runs inside counted_calls().
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <cstdio>

// These two are unmangled, to be named on callgrind's command line.
extern "C" __attribute__((noinline)) void counted_calls(void (*subject)()) {
  void (*const volatile never_inlined)() = subject;
  for (int i = 0; i < 100'000; ++i) never_inlined();
}

extern "C" __attribute__((noinline)) void name_the_count(const char* name) {
  std::puts(name);
  std::fflush(stdout);
}

namespace {

void bare() { asm volatile("" ::: "memory"); }

void guarded() {
  RECFN_SCOPE("subject");
  asm volatile("" ::: "memory");
}

void guarded_with_dynamic_name() {
  RECFN_DYNAMIC_SCOPE("subject");
  asm volatile("" ::: "memory");
}

void guarded_with_inputs() {
  RECFN_DYNAMIC_SCOPE("aten::linear", "rows", 16, "cols", 16);
  asm volatile("" ::: "memory");
}

void guarded_async() {
  const recfn::AsyncRecordFunction scope = RECFN_BEGIN_ASYNC("subject");
  asm volatile("" ::: "memory");
}

// `setting` is whatever keeps the observers in place.
template <class... Setting>
void count(const char* name, void (*subject)(), const Setting&...) {
  recfn::seed_sampling(1);
  for (int i = 0; i < 100; ++i) subject();
  counted_calls(subject);
  name_the_count(name);
}

recfn::ObserverHandle add(const recfn::Observer& observer) {
  return recfn::add_global_observer(observer);
}

}  // namespace

int main() {
  const auto empty = [] { return recfn::Observer(nullptr, nullptr); };
  count("bare", bare);
  count("idle", guarded);
  count("skipped_sample", guarded, add(empty().sampling(1e-4)));
  count("filtered_out", guarded, add(empty().exclude("subject")), add(empty().names("other")));
  count("muted_by_rate", guarded, add(empty().sampling_sites(0)));
  count("skipped_by_site", guarded, add(empty().sampling_sites(1e-4)));
  count("one_observer", guarded, add(empty()));
  count("two_observers", guarded, add(empty()), add(empty()));
  count("four_observers", guarded, add(empty()), add(empty()), add(empty()), add(empty()));
  count("ids", guarded, add(empty().needs_ids()));
  count("dynamic_name", guarded_with_dynamic_name, add(empty()));
  count("async", guarded_async, add(empty()));
  count("profiler", guarded, recfn::Profiler());
  recfn::ProfilerOptions with_inputs;
  with_inputs.record_inputs = true;
  count("profiler_inputs", guarded_with_inputs, recfn::Profiler(with_inputs));
  count("flight_recorder", guarded, recfn::FlightRecorder());
  count("statistics", guarded, recfn::Statistics());
}
