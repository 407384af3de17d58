#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_events.h"
#include "ways.hpp"

namespace {

BENCH_SCOPE_FUNCTION void traced() {
  lttng_ust_tracepoint(recfn_bench, enter);
  asm volatile("" : : : "memory");
  lttng_ust_tracepoint(recfn_bench, leave);
}

}  // namespace

extern "C" bool bench_lttng_is_recording() {
  return lttng_ust_tracepoint_enabled(recfn_bench, enter);
}

extern "C" void bench_lttng_run(std::int64_t scopes) { bench::repeat<traced>(scopes); }
