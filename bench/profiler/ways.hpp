// The ways of recording a scope that recording_bench sets side by side.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace bench {

struct Way {
  std::string name{};
  /// Calls a function that holds one empty scope, so many times.
  void (*run)(std::int64_t scopes) = nullptr;
  /// Untimed, before and after `run`. Whatever memory one turn used, the next may use again.
  std::function<void(std::int64_t scopes)> prepare = [](std::int64_t) {};
  std::function<void()> release = [] {};
};

template <void (*Subject)()>
__attribute__((aligned(64))) void repeat(std::int64_t scopes) {
  for (; scopes > 0; --scopes) Subject();
}

#define BENCH_SCOPE_FUNCTION __attribute__((noinline, aligned(64)))

Way empty_function();
Way two_counter_reads();
Way two_reads_and_a_store();
/// What the guard and the clock cost together, with nothing stored.
Way observer_that_reads_twice();
Way profiler();
Way flight_recorder();
/// With a dynamic name and two inputs.
Way profiler_with_rich_scopes();

/// Only if RECFN_BENCH_HAS_TRACY.
Way tracy_zone();
/// Says why on stdout if there is none.
std::optional<Way> lttng_tracepoints();

}  // namespace bench
