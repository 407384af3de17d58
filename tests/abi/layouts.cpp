// Inline code in programs that are already built reads these fields where they stood. Moving one
// takes a new SOVERSION and inline namespace.
#include <recfn/flight_recorder.hpp>
#include <recfn/metrics_writer.hpp>
#include <recfn/observer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/timer.hpp>

#include <cstddef>

namespace recfn::detail {

#if __SIZEOF_POINTER__ == 8
static_assert(sizeof(GlobalWord) == 64 && offsetof(GlobalWord, epoch) == 0);

static_assert(offsetof(ThreadWords, ticket) == 0 && offsetof(ThreadWords, sole_epoch) == 8 &&
              offsetof(ThreadWords, by_site_epoch) == 16 && offsetof(ThreadWords, random) == 32 &&
              offsetof(ThreadWords, site_thresholds) == 40 &&
              offsetof(ThreadWords, disabled) == 48 && offsetof(ThreadWords, parked) == 50);

static_assert(sizeof(Site) == 56 && offsetof(Site, category) == 16 && offsetof(Site, file) == 32 &&
              offsetof(Site, line) == 40 && offsetof(Site, kind) == 44 &&
              offsetof(Site, naming) == 45 && offsetof(Site, id) == 48);

static_assert(offsetof(CallFields, site_id) == 0 && offsetof(CallFields, thread_id) == 4 &&
              offsetof(CallFields, thread_index) == 8 && offsetof(CallFields, slot) == 12 &&
              offsetof(CallFields, depth) == 14 && offsetof(CallFields, plain) == 16 &&
              offsetof(CallFields, kind) == 17 && offsetof(CallFields, input_count) == 18 &&
              offsetof(CallFields, output_count) == 19 && offsetof(CallFields, name_size) == 20 &&
              offsetof(CallFields, name) == 24 && offsetof(CallFields, arguments) == 32 &&
              offsetof(CallFields, weight) == 40 && offsetof(CallFields, id) == 48 &&
              offsetof(CallFields, parent_id) == 56);

static_assert(offsetof(StateSlot, destroy) == 48);
static_assert(sizeof(Value) == 16 && sizeof(Argument) == 32);
static_assert(sizeof(RecordFunction) == 8 && sizeof(AsyncRecordFunction) == 8);
#endif

// Programs allocate these, and the library reads or fills them.
#if __SIZEOF_POINTER__ == 8 && _GLIBCXX_USE_CXX11_ABI && !defined(_GLIBCXX_DEBUG)
static_assert(sizeof(ObserverSpec) == 144);
static_assert(sizeof(Observer) == 144);
static_assert(sizeof(ObserverHandle) == 16);
static_assert(sizeof(Context) == 8);
static_assert(sizeof(ContextGuard) == 8);
static_assert(sizeof(ThreadEvent) == 32);
static_assert(sizeof(Location) == 40);
static_assert(sizeof(SiteInfo) == 80);
static_assert(sizeof(Diagnostics) == 40);
static_assert(sizeof(ProfilerOptions) == 96);
static_assert(sizeof(StatisticsOptions) == 104);
static_assert(sizeof(FlightRecorderOptions) == 216);
static_assert(sizeof(SlowScope) == 40);
static_assert(sizeof(Dump) == 80);
static_assert(sizeof(DumpCounts) == 24);
static_assert(sizeof(MetricsWriterOptions) == 88);
static_assert(sizeof(SummaryOptions) == 2);
static_assert(sizeof(TableOptions) == 24);
static_assert(sizeof(PrometheusOptions) == 80);
static_assert(sizeof(Histogram) == 24);
static_assert(sizeof(ScopeStats) == 240);
static_assert(sizeof(CallNode) == 136);
static_assert(sizeof(Summary) == 80);
static_assert(sizeof(Trace) == 312);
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
