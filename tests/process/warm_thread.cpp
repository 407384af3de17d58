// For a thread, site and depth seen before, a scope neither allocates nor locks. This program
// replaces the C library's functions for both, and counts each thread's calls.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/statistics.hpp>

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "support/tally.hpp"

namespace {

thread_local long allocations = 0;
thread_local long mappings = 0;
thread_local long locks = 0;

}  // namespace

#define COUNT_CALLS(counter, Result, name, parameters, arguments)         \
  extern "C" Result name parameters LIBC_NOEXCEPT {                       \
    static Result(*next) parameters = nullptr;                            \
    if (next == nullptr) {                                                \
      next = reinterpret_cast<decltype(next)>(::dlsym(RTLD_NEXT, #name)); \
    }                                                                     \
    ++counter;                                                            \
    return next arguments;                                                \
  }

// clang-format off
COUNT_CALLS(allocations, void*, malloc, (size_t size), (size))
COUNT_CALLS(allocations, void*, calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(allocations, void*, realloc, (void* old, size_t size), (old, size))
COUNT_CALLS(allocations, void*, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNT_CALLS(allocations, int, posix_memalign, (void** to, size_t alignment, size_t size), (to, alignment, size))
COUNT_CALLS(mappings, void*, mmap, (void* at, size_t size, int access, int flags, int fd, off_t from),
            (at, size, access, flags, fd, from))
COUNT_CALLS(locks, int, pthread_mutex_lock, (pthread_mutex_t* mutex), (mutex))
COUNT_CALLS(locks, int, pthread_mutex_trylock, (pthread_mutex_t* mutex), (mutex))
COUNT_CALLS(locks, int, pthread_rwlock_rdlock, (pthread_rwlock_t* lock), (lock))
COUNT_CALLS(locks, int, pthread_rwlock_wrlock, (pthread_rwlock_t* lock), (lock))
// clang-format on

namespace {

using process::Tally;

constexpr long scopes_in_work = 5;

void work() {
  const std::array<int, 3> shape{2, 3, 4};
  RECFN_FUNCTION();
  RECFN_SCOPE_IN("db", "query", "table", "a string that is too long to be stored inline", "shape",
                 shape);
  RECFN_DYNAMIC_SCOPE("a dynamic name that is too long to be stored inline");
  recfn::RecordFunction named = RECFN_BEGIN("named");
  named.output("text", "an output that is too long to be stored inline");
  RECFN_BEGIN_ASYNC("async").end();
  RECFN_INSTANT("instant");
  RECFN_COUNTER("counter", 1);
}

void check_that_work_is_free(int rounds = 100) {
  allocations = mappings = locks = 0;
  for (int i = 0; i < rounds; ++i) work();
  CHECK_THAT(allocations, ==, 0);
  CHECK_THAT(mappings, ==, 0);
  CHECK_THAT(locks, ==, 0);
}

void the_counters_see_into_the_library() {
  Tally tally;
  recfn::Observer observer = tally.observer();
  allocations = mappings = locks = 0;
  const auto handle = recfn::add_global_observer(std::move(observer));
  work();
  CHECK_THAT(allocations, >, 0);
  CHECK_THAT(mappings, >, 0);
  CHECK_THAT(locks, >, 0);
}

void even_a_cold_thread_pays_nothing_while_nothing_observes() {
  std::thread([] { check_that_work_is_free(); }).join();
}

void a_warm_thread_pays_nothing_straight_after_any_change_to_the_registry() {
  Tally steady;
  Tally tally;
  recfn::ObserverHandle first = recfn::add_global_observer(
      steady.observer().needs_outputs().needs_instants().needs_counters());
  work();
  first.remove();

  for (const recfn::Observer& observer :
       {tally.observer(), tally.observer().needs_inputs().needs_outputs().needs_ids(),
        tally.observer().needs_instants().needs_counters(), tally.observer().sampling(0.5),
        tally.observer().sampling_roots(0.5), tally.observer().sampling_sites(0.5),
        tally.observer().categories("db"), tally.observer().names("a dyn*")}) {
    tally.ends = 0;
    recfn::ObserverHandle global;
    std::thread([&] { global = recfn::add_global_observer(observer); }).join();
    check_that_work_is_free();
    CHECK_THAT(tally.ends.load(), >, 0);

    recfn::ObserverHandle own = recfn::add_thread_observer(observer);
    check_that_work_is_free();
    global.disable();
    check_that_work_is_free();
    global.enable();
    check_that_work_is_free();
    std::thread([&] { global.remove(); }).join();
    check_that_work_is_free();
    own.remove();
    check_that_work_is_free();
  }
}

void a_warm_thread_pays_nothing_with_the_most_observers_there_can_be() {
  Tally tally;
  recfn::ObserverHandle handles[recfn::limits::global_observers];
  handles[0] = recfn::add_global_observer(tally.observer());
  work();
  for (auto& handle : handles) handle = recfn::add_global_observer(tally.observer());
  check_that_work_is_free(1);
  CHECK_SAW(tally, scopes_in_work * (1 + recfn::limits::global_observers));
}

void a_warm_thread_pays_nothing_under_statistics_and_a_flight_recorder() {
  const recfn::Statistics statistics;
  recfn::FlightRecorderOptions options;
  options.record_inputs = options.record_outputs = true;
  const recfn::FlightRecorder recorder(options);
  work();
  check_that_work_is_free(10'000);  // Several times round the ring.
  CHECK_THAT(statistics.snapshot().find("query")->calls, ==, 10'001);
  CHECK_THAT(recorder.snapshot().size(), >, 0);
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(
      argc, argv,
      {CASE(the_counters_see_into_the_library),
       CASE(even_a_cold_thread_pays_nothing_while_nothing_observes),
       CASE(a_warm_thread_pays_nothing_straight_after_any_change_to_the_registry),
       CASE(a_warm_thread_pays_nothing_with_the_most_observers_there_can_be),
       CASE(a_warm_thread_pays_nothing_under_statistics_and_a_flight_recorder)});
}
