// The host's own operator new has a guard, so recfn's allocations come back into recfn.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <array>
#include <atomic>
#include <new>
#include <string>
#include <thread>

#include "support/new_hook.hpp"
#include "support/tally.hpp"

bool process::before_new(std::size_t size) {
  RECFN_SCOPE("new", "size", size);
  return true;
}

void process::before_delete() { RECFN_DYNAMIC_SCOPE("delete"); }

namespace {

using process::Tally;

void allocate_and_free() {
  void* volatile block = ::operator new(100);  // Or the compiler may leave both out.
  ::operator delete(block);
}

void each_allocation_is_seen_once_though_the_callbacks_allocate() {
  Tally tally;
  const auto counting = recfn::add_global_observer(tally.observer());
  const auto allocating = recfn::add_global_observer(recfn::Observer([](const recfn::Call&) {
    allocate_and_free();
    return std::array<char, 4 * recfn::limits::state_bytes>();  // Goes on the heap.
  }));
  tally.starts = tally.ends = 0;
  allocate_and_free();
  CHECK_SAW(tally, 2);
}

// Such a callback would deadlock if recfn allocated or freed, observed, under the registry's lock.
void callbacks_may_use_the_registry_while_it_allocates() {
  Tally tally;
  recfn::ObserverHandle switched = recfn::add_global_observer(tally.observer());
  const auto switching = recfn::add_global_observer(recfn::Observer([&](const recfn::Call&) {
    switched.disable();
    switched.enable();
  }));
  const auto use_everything = [&] {
    const auto global = recfn::add_global_observer(tally.observer().names("n*").needs_ids());
    const auto own = recfn::add_thread_observer(tally.observer().sampling_sites(0.5));
    std::thread(recfn::with_context(allocate_and_free)).join();
    recfn::set_error_handler([text = std::string(100, 'x')](std::string_view) {});
    recfn::report_error("is dropped");
  };
  use_everything();
  std::thread(use_everything).join();
  CHECK_THAT(tally.ends.load(), >, 0);
  CHECK_THAT(tally.live_states.load(), ==, 0);
}

void the_built_in_observers_record_the_allocator_that_they_use() {
  recfn::ProfilerOptions options;
  options.record_inputs = true;
  recfn::Profiler profiler(options);
  recfn::Statistics statistics;
  const recfn::FlightRecorder recorder;
  constexpr int rounds = 1000;
  std::thread([] {
    recfn::set_thread_name("a name that is too long to be stored inline");
    for (int i = 0; i < rounds; ++i) allocate_and_free();
  }).join();

  for (const recfn::Summary& summary :
       {statistics.snapshot(), recfn::summarize(profiler.snapshot()),
        recfn::summarize(recorder.snapshot()), statistics.reset(),
        recfn::summarize(profiler.stop())}) {
    CHECK(summary.find("new") != nullptr);
    CHECK_THAT(summary.find("new")->calls, >=, rounds);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(argc, argv,
                            {CASE(each_allocation_is_seen_once_though_the_callbacks_allocate),
                             CASE(callbacks_may_use_the_registry_while_it_allocates),
                             CASE(the_built_in_observers_record_the_allocator_that_they_use)});
}
