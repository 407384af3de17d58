// Inline code in programs that are already built reads these fields where they stood. Moving or
// adding one takes a new inline namespace, unless the present one has not been released.
//
// Each line gives a type, its size, and every field with its offset. If a number is wrong, g++
// prints the right one in "the comparison reduces to". If a field is not listed, the binding fails.
#include "layout_macro.hpp"
#include "opened_headers.hpp"

namespace recfn::detail {

// clang-format off
#if __SIZEOF_POINTER__ == 8
// These three never change.
LAYOUT(recfn_guard_state, 64, (epoch, 0) (ticket_offset, 8));
LAYOUT(recfn_site, 56, (muted_in, 0) (key, 8) (line, 12) (name, 16) (category, 24) (file, 32)
       (name_size, 40) (category_size, 44) (kind, 48) (naming, 49) (abi_version, 50)
       (ends_with_block, 51));
LAYOUT(recfn_value, 16, (bits, 0) (size, 8) (width, 12) (type, 14) (reserved, 15));
static_assert(RECFN_KIND_COUNTER == static_cast<int>(Kind::counter) &&
              RECFN_VALUE_LIST == static_cast<int>(ValueType::list) &&
              RECFN_NAMED_BY_FUNCTION == 2);

LAYOUT(CallFields, 64, (site_id, 0) (thread_id, 4) (thread_index, 8) (slot, 12) (depth, 14)
       (plain, 16) (kind, 17) (input_count, 18) (output_count, 19) (name_size, 20)
       (marked_exception, 22) (arguments, 24) (weight, 32) (name, 40) (id, 48) (parent_id, 56));
LAYOUT(Call, 64, (fields_, 0));
LAYOUT(StateSlot, 64, (bytes, 0) (destroy, 48));
LAYOUT(Value, 16, (bits_, 0) (size_, 8) (width_, 12) (type_, 14) (padding_, 15));
LAYOUT(Argument, 32, (key, 0) (value, 16));
LAYOUT(Arguments, 16, (data_, 0) (size_, 8));
LAYOUT(IntList, 24, (data_, 0) (size_, 8) (width_, 16));
LAYOUT(RecordFunction, 8, (scope_, 0));
LAYOUT(AsyncRecordFunction, 8, (scope_, 0));
#endif

// Programs allocate these, and the library reads or fills them.
#if __SIZEOF_POINTER__ == 8 && _GLIBCXX_USE_CXX11_ABI && !defined(_GLIBCXX_DEBUG)
LAYOUT(ObserverSpec, 192, (closure, 0) (start, 16) (end, 24) (on_thread_event, 32)
       (categories, 64) (names, 88) (excluded_categories, 112) (excluded_names, 136)
       (call_rate, 160) (root_rate, 168) (site_rate, 176) (wants, 184));
LAYOUT(Observer, 192, (spec_, 0));
LAYOUT(ObserverHandle, 16, (slot_, 0) (registered_epoch_, 8));
LAYOUT(Context, 8, (data_, 0));
LAYOUT(ContextGuard, 8, (frame_, 0));
LAYOUT(ThreadEvent, 32, (type, 0) (thread_id, 4) (thread_index, 8) (context_id, 16) (named, 24));
LAYOUT(Location, 40, (file, 0) (function, 16) (line, 32));
LAYOUT(SiteInfo, 96, (name, 0) (category, 16) (location, 32) (kind, 72) (dynamic_name, 73)
       (named_by_function, 74) (ends_with_block, 75) (from_torch, 76) (signature, 80));
LAYOUT(Diagnostics, 40, (callback_exceptions, 0) (lost_scopes, 8) (lost_contexts, 16)
       (truncated_outputs, 24) (misplaced_ends, 32));
LAYOUT(TorchOpDemand, 16, (rate, 0) (inputs, 8));
LAYOUT(ProfilerOptions, 168, (memory_limit, 0) (record_inputs, 8) (categories, 16) (names, 40)
       (sampling, 64) (sampling_roots, 72) (record_outputs, 80) (this_context_only, 81)
       (clock, 88) (exclude, 96) (exclude_categories, 120) (min_duration, 144)
       (overhead_budget, 152) (torch_ops, 160)
       (cpu, 161) (allocations, 162));
LAYOUT(StatisticsOptions, 160, (overhead_budget, 0) (categories, 8) (names, 32) (sampling, 56)
       (sampling_roots, 64) (memory_limit, 72) (max_dynamic_names, 80) (max_paths, 88) (clock, 96)
       (exclude, 104) (exclude_categories, 128) (group_by_site, 152) (torch_ops, 153)
       (cpu, 154) (allocations, 155));
LAYOUT(FlightRecorderOptions, 304, (memory_limit, 0) (record_inputs, 8) (categories, 16)
       (names, 40) (sampling, 64) (sampling_roots, 72) (record_outputs, 80)
       (memory_per_thread, 88) (dump_path, 96) (slow_scopes, 128) (dump_signal, 152)
       (dump_on_crash, 156) (min_dump_interval, 160) (max_dumps, 168) (on_dump, 176) (clock, 208)
       (exclude, 216) (exclude_categories, 240) (min_duration, 264) (overhead_budget, 272)
       (dump_size, 288) (torch_ops, 296)
       (cpu, 297) (allocations, 298));
LAYOUT(SlowScope, 40, (name, 0) (limit, 32));
LAYOUT(Dump, 80, (path, 0) (reason, 32) (error, 64));
LAYOUT(DumpCounts, 24, (written, 0) (failed, 8) (suppressed, 16));
LAYOUT(MetricsWriterOptions, 88, (interval, 0) (prometheus, 8));
LAYOUT(SummaryOptions, 4, (group_by_thread, 0) (group_by_inputs, 1) (group_by_site, 2)
       (group_by_process, 3));
LAYOUT(TableOptions, 24, (sort_by, 0) (limit, 8) (tree, 16) (reverse, 17) (locations, 18)
       (sort_measure, 19));
LAYOUT(PrometheusOptions, 80, (prefix, 0) (labels, 32) (buckets, 56));
LAYOUT(Histogram, 24, (buckets_, 0));
LAYOUT(UncountedAllocations, 24, (allocations_, 0) (bytes_, 8) (is_counting_, 16));
LAYOUT(MeasureStats, 32, (measure, 0) (total, 8) (self, 16));
LAYOUT(ScopeStats, 416, (name, 0) (category, 32) (thread, 64) (inputs, 96) (async, 128)
       (overflow, 129) (estimated, 130) (calls, 136) (samples, 144) (unfinished, 152)
       (sampling_rate, 160) (total, 168) (sum, 176) (self, 184) (min, 200) (max, 208)
       (histogram, 216) (muted, 240) (error, 248) (short_name, 256) (function, 288) (file, 320)
       (line, 352) (first_name, 360) (measures, 392));
LAYOUT(CallNode, 232, (name, 0) (thread, 32) (inputs, 64) (parent, 96) (estimated, 100)
       (calls, 104) (total, 112) (self, 120) (function, 136) (file, 168) (line, 200)
       (measures, 208));
LAYOUT(Summary, 160, (rows, 0) (tree, 24) (duration, 48) (overhead, 56) (dropped, 64)
       (dropped_from_tree, 72) (min_duration, 80) (dropped_events, 88) (dropped_arguments, 96)
       (sums, 104) (process, 128));
LAYOUT(MergeOptions, 2, (group_by_process, 0) (group_by_site, 1));
LAYOUT(RunFigures, 72, (calls, 0) (total, 8) (self, 16) (mean, 32) (p99, 40) (measures, 48));
LAYOUT(ScopeDiff, 264, (name, 0) (thread, 32) (inputs, 64) (async, 96) (estimated, 97) (cause, 98)
       (before, 104) (after, 176) (noise, 248));
LAYOUT(NodeDiff, 72, (name, 0) (parent, 32) (before, 40) (after, 48) (calls_before, 56)
       (calls_after, 64));
LAYOUT(Diff, 80, (rows, 0) (tree, 24) (runs_before, 48) (runs_after, 56) (dropped_before, 64)
       (dropped_after, 72));
LAYOUT(DiffTableOptions, 16, (limit, 0) (color, 8));
LAYOUT(Trace, 376, (process_id, 0) (process_name, 8) (reason, 40) (clock, 72) (origin, 80)
       (wall_origin, 88) (duration, 96) (scope_cost, 104) (parents_hidden, 112) (lost, 120)
       (sites, 144) (arguments, 168) (threads, 192) (async_scopes, 216) (flows, 240)
       (instants, 264) (counters, 288) (overhead, 312) (min_duration, 320) (processes, 328)
       (measures, 352));
LAYOUT(Trace::Site, 168, (name, 0) (category, 32) (file, 64) (function, 96) (line, 128)
       (throttled, 132) (muted, 133) (named_by_function, 134) (signature, 136));
LAYOUT(Trace::Thread, 72, (id, 0) (name, 8) (scopes, 40) (process, 64));
LAYOUT(Trace::Process, 40, (id, 0) (name, 8));
LAYOUT(Trace::Scope, 40, (begin, 0) (duration, 8) (site, 16) (parent, 20) (depth, 24)
       (arguments, 28) (weight, 32) (unfinished, 36) (exception, 37) (children_lost, 38));
LAYOUT(Trace::AsyncScope, 40, (begin, 0) (duration, 8) (site, 16) (begin_thread, 20)
       (end_thread, 24) (arguments, 28) (weight, 32) (unfinished, 36) (exception, 37));
LAYOUT(Trace::Arguments, 72, (inputs, 0) (outputs, 24) (amounts, 48));
LAYOUT(Trace::Amount, 16, (measure, 0) (value, 8));
LAYOUT(Trace::Argument, 72, (key, 0) (value, 32));
LAYOUT(Trace::Flow, 16, (from_thread, 0) (from_scope, 4) (to_thread, 8) (to_scope, 12));
LAYOUT(Trace::Instant, 24, (time, 0) (site, 8) (thread, 12) (arguments, 16));
LAYOUT(Trace::Counter, 24, (time, 0) (site, 8) (thread, 12) (value, 16));
LAYOUT(Trace::Losses, 24, (scopes, 0) (events, 8) (arguments, 16));
LAYOUT(LoadOptions, 8, (memory_limit, 0));
LAYOUT(Timer, 8, (config_, 0));
LAYOUT(Interval<double>, 24, (estimate, 0) (low, 8) (high, 16));
LAYOUT(TaskSpec, 152, (label, 0) (sub_label, 32) (description, 64) (env, 96) (threads, 128)
       (items, 136) (bytes, 144));
LAYOUT(Allocations, 16, (count, 0) (bytes, 8));
LAYOUT(Measurement, 248, (number_per_run_, 0) (block_times_, 8) (task_, 32) (stop_reason_, 184)
       (optimized_, 188) (sorted_, 192) (mean_, 216) (allocations_, 224));
LAYOUT(Compare, 40, (measurements_, 0) (style_, 24));
LAYOUT(Compare::Style, 12, (trim_significant_figures, 0) (highlight_warnings, 1) (color, 4)
       (best, 8));
LAYOUT(BlockedOptions, 8, (min_run_time, 0));
LAYOUT(AdaptiveOptions, 24, (threshold, 0) (min_run_time, 8) (max_run_time, 16));
LAYOUT(MeasureOptions, 24, (precision, 0) (min_run_time, 8) (max_run_time, 16));
LAYOUT(PairedOptions, 72, (margin, 0) (same_margin, 8) (confidence, 16) (min_run_time, 24)
       (max_run_time, 32) (block_time, 40) (seed, 48) (same_run_time, 64));
LAYOUT(PairedResult, 600, (verdict, 0) (ratio, 8) (difference, 32) (mean_ratio, 56)
       (mean_ratio_error, 64) (confidence, 72) (rounds, 80) (stop_reason, 88) (baseline, 96)
       (candidate, 344) (means_disagree, 592));
#endif
// clang-format on

}  // namespace recfn::detail
