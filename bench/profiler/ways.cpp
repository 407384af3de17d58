#include "ways.hpp"

#include <dlfcn.h>

#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/timer/barrier.hpp>

#include <chrono>
#include <cstdio>
#include <memory>

namespace bench {
namespace {

struct BareRecord {
  std::uint64_t begin;
  std::uint64_t end;
  const char* name;
};

BareRecord* next_record = nullptr;
const std::string operator_name = "aten::linear";

inline std::uint64_t read_counter() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t ticks;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return static_cast<std::uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count());
#endif
}

BENCH_SCOPE_FUNCTION void nothing() { recfn::clobber_memory(); }

BENCH_SCOPE_FUNCTION void read_twice() {
  const std::uint64_t begin = read_counter();
  recfn::clobber_memory();
  const std::uint64_t duration = read_counter() - begin;
  asm volatile("" : : "r"(duration));
}

BENCH_SCOPE_FUNCTION void read_twice_and_store() {
  const std::uint64_t begin = read_counter();
  recfn::clobber_memory();
  *next_record++ = {begin, read_counter(), "subject"};
}

BENCH_SCOPE_FUNCTION void plain_scope() {
  RECFN_SCOPE("subject");
  recfn::clobber_memory();
}

BENCH_SCOPE_FUNCTION void rich_scope() {
  RECFN_DYNAMIC_SCOPE(operator_name, "rows", 16, "cols", 16);
  recfn::clobber_memory();
}

template <class Recorder, class Options>
Way under(std::string name, void (*run)(std::int64_t), Options options, std::int64_t warm_up) {
  const auto recorder = std::make_shared<std::optional<Recorder>>();
  return {std::move(name), run,
          [=](std::int64_t) {
            recorder->emplace(options);
            run(warm_up);
          },
          [=] { recorder->reset(); }};
}

}  // namespace

Way empty_function() { return {"an empty function", &repeat<nothing>}; }

Way two_counter_reads() { return {"two counter reads", &repeat<read_twice>}; }

Way two_reads_and_a_store() {
  struct Array {
    std::unique_ptr<BareRecord[]> records;
    std::int64_t size = 0;
  };
  const auto array = std::make_shared<Array>();
  return {"two reads and a 24-byte store", &repeat<read_twice_and_store>, [=](std::int64_t scopes) {
            // Not initialised, so that a new array's pages are first touched inside the timing.
            if (scopes > array->size)
              *array = {std::unique_ptr<BareRecord[]>(new BareRecord[scopes]), scopes};
            next_record = array->records.get();
          }};
}

Way observer_that_reads_twice() {
  const auto handle = std::make_shared<recfn::ObserverHandle>();
  const recfn::Observer observer([](const recfn::Call&) { return read_counter(); },
                                 [](const recfn::Call&, std::uint64_t begin) {
                                   asm volatile("" : : "r"(read_counter() - begin));
                                 },
                                 recfn::ErrnoUntouched{});
  return {"an observer that only reads twice", &repeat<plain_scope>,
          [=](std::int64_t) { *handle = recfn::add_global_observer(observer); },
          [=] { handle->remove(); }};
}

Way profiler() {
  return under<recfn::Profiler>("Profiler", &repeat<plain_scope>, recfn::ProfilerOptions(), 1);
}

Way profiler_with_rich_scopes() {
  recfn::ProfilerOptions options;
  options.record_inputs = true;
  return under<recfn::Profiler>("Profiler, dynamic name, 2 inputs", &repeat<rich_scope>, options,
                                1);
}

// A ring is fresh only on its first lap.
Way flight_recorder() {
  const recfn::FlightRecorderOptions options;
  return under<recfn::FlightRecorder>("FlightRecorder", &repeat<plain_scope>, options,
                                      static_cast<std::int64_t>(options.memory_per_thread / 8));
}

std::optional<Way> lttng_tracepoints() {
#ifdef RECFN_BENCH_LTTNG_MODULE
  void* module = ::dlopen(RECFN_BENCH_LTTNG_MODULE, RTLD_NOW);
  if (module == nullptr) {
    std::printf("LTTng-UST: %s\n", ::dlerror());
  } else if (!reinterpret_cast<bool (*)()>(::dlsym(module, "bench_lttng_is_recording"))()) {
    std::puts("LTTng-UST: no session records recfn_bench:*; see with_lttng.sh");
  } else {
    return Way{"LTTng-UST, two tracepoints",
               reinterpret_cast<void (*)(std::int64_t)>(::dlsym(module, "bench_lttng_run"))};
  }
#else
  std::puts("LTTng-UST: not found when this was built");
#endif
  return std::nullopt;
}

}  // namespace bench
