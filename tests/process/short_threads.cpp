// A server that starts a thread for each request must not grow.
#include <recfn/flight_recorder.hpp>
#include <recfn/observer.hpp>
#include <recfn/statistics.hpp>

#include <unistd.h>

#include <cstdio>
#include <thread>

#include "support/tally.hpp"

namespace {

// Sanitizers make threads slow, and keep memory of their own for each.
constexpr long thread_count = process::sanitized ? 1000 : 20'000;

struct Memory {
  long mapped = 0;
  long resident = 0;
};

Memory memory_in_use() {
  Memory pages;
  std::FILE* file = std::fopen("/proc/self/statm", "r");
  CHECK(file != nullptr && std::fscanf(file, "%ld %ld", &pages.mapped, &pages.resident) == 2);
  std::fclose(file);
  return {pages.mapped * ::getpagesize(), pages.resident * ::getpagesize()};
}

// One at a time, so that the C library's stacks and arenas stay the same too.
template <class Request>
void serve_in_flat_memory(Request request) {
  Memory warm;
  for (long i = 0; i < thread_count; ++i) {
    if (i == thread_count / 4) warm = memory_in_use();
    std::thread(request).join();
  }
  if (process::sanitized) return;
  // Less than the smallest heap block for each thread.
  constexpr long slack = 16 * thread_count;
  const Memory last = memory_in_use();
  CHECK_THAT(last.mapped - warm.mapped, <, slack);
  CHECK_THAT(last.resident - warm.resident, <, slack);
}

void two_scopes() {
  RECFN_SCOPE("request");
  RECFN_DYNAMIC_SCOPE("step", "size", 3);
}

void observers_of_each_kind_count_exactly_in_flat_memory() {
  process::Tally global;
  process::Tally own;
  process::Tally carried;
  const auto global_handle = recfn::add_global_observer(global.observer().needs_ids());
  const auto carried_handle = recfn::add_thread_observer(carried.observer());
  recfn::AsyncRecordFunction left_open;

  serve_in_flat_memory(recfn::with_context([&] {
    left_open = RECFN_BEGIN_ASYNC("ends on the next thread");
    const auto own_handle = recfn::add_thread_observer(own.observer());
    two_scopes();
  }));

  left_open.end();
  CHECK_SAW(global, 3 * thread_count);
  CHECK_SAW(carried, 3 * thread_count);
  CHECK_SAW(own, 2 * thread_count);
}

void statistics_count_exactly_in_flat_memory() {
  const recfn::Statistics statistics;
  serve_in_flat_memory(two_scopes);
  const recfn::Summary summary = statistics.snapshot();
  CHECK_THAT(summary.rows.size(), ==, 2);
  for (const recfn::ScopeStats& row : summary.rows) CHECK_THAT(row.calls, ==, thread_count);
}

void a_flight_recorder_stays_in_flat_memory() {
  recfn::FlightRecorderOptions options;
  options.memory_limit = std::size_t{1} << 20;
  options.memory_per_thread = std::size_t{16} << 10;
  const recfn::FlightRecorder recorder(options);
  serve_in_flat_memory(two_scopes);
  const recfn::Trace trace = recorder.snapshot();
  CHECK_THAT(trace.size(), >=, 2);
  CHECK_THAT(trace.dropped(), ==, 0);
}

}  // namespace

int main(int argc, char** argv) {
  return process::run_cases(argc, argv,
                            {CASE(observers_of_each_kind_count_exactly_in_flat_memory),
                             CASE(statistics_count_exactly_in_flat_memory),
                             CASE(a_flight_recorder_stays_in_flat_memory)});
}
