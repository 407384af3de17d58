// Inline code in programs that are already built reads these fields where they stood. Moving one
// takes a new inline namespace.
#include <recfn/flight_recorder.hpp>
#include <recfn/metrics_writer.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/timer.hpp>

#include <cstddef>

namespace recfn::detail {

#if __SIZEOF_POINTER__ == 8
// These three never change.
static_assert(sizeof(recfn_guard_state) == 64 && offsetof(recfn_guard_state, epoch) == 0 &&
              offsetof(recfn_guard_state, ticket_offset) == 8);

static_assert(sizeof(recfn_site) == 56 && offsetof(recfn_site, muted_in) == 0 &&
              offsetof(recfn_site, key) == 8 && offsetof(recfn_site, line) == 12 &&
              offsetof(recfn_site, name) == 16 && offsetof(recfn_site, category) == 24 &&
              offsetof(recfn_site, file) == 32 && offsetof(recfn_site, name_size) == 40 &&
              offsetof(recfn_site, category_size) == 44 && offsetof(recfn_site, kind) == 48 &&
              offsetof(recfn_site, naming) == 49 && offsetof(recfn_site, abi_version) == 50);

static_assert(sizeof(recfn_value) == 16 && offsetof(recfn_value, size) == 8 &&
              offsetof(recfn_value, width) == 12 && offsetof(recfn_value, type) == 14);
static_assert(RECFN_KIND_COUNTER == static_cast<int>(Kind::counter) &&
              RECFN_VALUE_LIST == static_cast<int>(ValueType::list) &&
              RECFN_NAMED_BY_FUNCTION == 2);

static_assert(offsetof(CallFields, site_id) == 0 && offsetof(CallFields, thread_id) == 4 &&
              offsetof(CallFields, thread_index) == 8 && offsetof(CallFields, slot) == 12 &&
              offsetof(CallFields, depth) == 14 && offsetof(CallFields, plain) == 16 &&
              offsetof(CallFields, kind) == 17 && offsetof(CallFields, input_count) == 18 &&
              offsetof(CallFields, output_count) == 19 && offsetof(CallFields, name_size) == 20 &&
              offsetof(CallFields, name) == 40 && offsetof(CallFields, arguments) == 24 &&
              offsetof(CallFields, weight) == 32 && offsetof(CallFields, id) == 48 &&
              offsetof(CallFields, parent_id) == 56);

static_assert(offsetof(StateSlot, destroy) == 48);
static_assert(sizeof(Value) == 16 && sizeof(Argument) == 32);
static_assert(sizeof(RecordFunction) == 8 && sizeof(AsyncRecordFunction) == 8);
#endif

// Programs allocate these, and the library reads or fills them.
#if __SIZEOF_POINTER__ == 8 && _GLIBCXX_USE_CXX11_ABI && !defined(_GLIBCXX_DEBUG)
static_assert(sizeof(ObserverSpec) == 192);
static_assert(sizeof(Observer) == 192);
static_assert(sizeof(ObserverHandle) == 16);
static_assert(sizeof(Context) == 8);
static_assert(sizeof(ContextGuard) == 8);
static_assert(sizeof(ThreadEvent) == 32);
static_assert(sizeof(Location) == 40);
static_assert(sizeof(SiteInfo) == 80);
static_assert(sizeof(Diagnostics) == 40);
static_assert(sizeof(ProfilerOptions) == 160);
static_assert(sizeof(StatisticsOptions) == 152);
static_assert(sizeof(FlightRecorderOptions) == 288);
static_assert(sizeof(SlowScope) == 40);
static_assert(sizeof(Dump) == 80);
static_assert(sizeof(DumpCounts) == 24);
static_assert(sizeof(MetricsWriterOptions) == 88);
static_assert(sizeof(SummaryOptions) == 2);
static_assert(sizeof(TableOptions) == 24);
static_assert(sizeof(PrometheusOptions) == 80);
static_assert(sizeof(Histogram) == 24);
static_assert(sizeof(ScopeStats) == 248);
static_assert(sizeof(CallNode) == 136);
static_assert(sizeof(Summary) == 88);
static_assert(sizeof(Trace) == 328);
static_assert(sizeof(Trace::Site) == 136);
static_assert(sizeof(Trace::Thread) == 64);
static_assert(sizeof(Trace::Scope) == 40);
static_assert(sizeof(Trace::AsyncScope) == 40);
static_assert(sizeof(Trace::Arguments) == 48);
static_assert(sizeof(Trace::Argument) == 72);
static_assert(sizeof(Trace::Flow) == 16);
static_assert(sizeof(Trace::Instant) == 24);
static_assert(sizeof(Trace::Counter) == 24);
static_assert(sizeof(Trace::Losses) == 24);
static_assert(sizeof(Timer) == 8);
static_assert(sizeof(TaskSpec) == 152);
static_assert(sizeof(Measurement) == 224);
static_assert(sizeof(Compare) == 40);
static_assert(sizeof(BlockedOptions) == 8);
static_assert(sizeof(AdaptiveOptions) == 24);
static_assert(sizeof(MeasureOptions) == 24);
static_assert(sizeof(PairedOptions) == 64);
static_assert(sizeof(PairedResult) == 544);
#endif

}  // namespace recfn::detail
