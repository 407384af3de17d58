#include "runtime/session.hpp"

#include <recfn/torch_ops.hpp>

#include <algorithm>
#include <utility>

#include "base/path_pattern.hpp"
#include "base/path_text.hpp"
#include "formats/formats.hpp"
#include "measures/allocations.hpp"
#include "model/merging.hpp"
#include "observers/timeline/dumps/dumper.hpp"
#include "platform/output.hpp"
#include "platform/process.hpp"
#include "runtime/paths.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

template <class Options>
Options with_common_settings(Options options, const Settings& settings) {
  options.categories = settings.categories;
  options.names = settings.names;
  options.exclude = settings.exclude;
  options.exclude_categories = settings.exclude_categories;
  options.torch_ops = settings.torch_ops;
  options.sampling = settings.sampling;
  options.sampling_roots = settings.sampling_roots;
  options.cpu = settings.cpu;
  options.allocations = settings.allocations;
  options.memory_limit = settings.memory_limit.value_or(options.memory_limit);
  return options;
}

template <class Options>
Options with_timeline_settings(Options options, const Settings& settings) {
  options.record_inputs = settings.record_inputs;
  options.record_outputs = settings.record_outputs;
  options.min_duration = settings.min_duration;
  return with_common_settings(std::move(options), settings);
}

Summary of_this_process(Summary summary) {
  summary.process =
      model::process_label(std::string(platform::process_name()), platform::process_id());
  return summary;
}

// As save(), but with the options that were given.
void render(const Summary& summary, SummaryFormat format, const Settings& settings,
            formats::Sink& file) {
  if (format == SummaryFormat::prometheus)
    return file.write(detail::to_prometheus_with_pid(summary, settings.metrics.prometheus));
  if (format == SummaryFormat::table) return file.write(to_table(summary, settings.table));
  if (format == SummaryFormat::csv) return file.write(to_csv(summary, settings.table));
  if (format == SummaryFormat::json)
    return file.write(to_json(of_this_process(summary), settings.table));
  formats::write_as(summary, format, file);
}

// A forked child starts with the scopes that its parent had open.
bool has_own_events(const Trace& trace) {
  const auto has_own_scope = [](const Trace::Thread& thread) {
    return !thread.scopes.empty() && thread.scopes.back().begin.count() > 0;
  };
  return trace.dropped() != 0 || !trace.async_scopes.empty() || !trace.instants.empty() ||
         !trace.counters.empty() ||
         std::any_of(trace.threads.begin(), trace.threads.end(), has_own_scope);
}

void tell_of_dump(const Dump& dump) {
  if (dump.error) return dumps::report_failure(dump);
  platform::write_error_line("wrote " + dump.path + " (" + dump.reason + ")");
}

}  // namespace

StatisticsOptions statistics_options(const Settings& settings) {
  StatisticsOptions options = with_common_settings(StatisticsOptions{}, settings);
  options.overhead_budget = settings.overhead_budget;
  options.max_dynamic_names = settings.max_dynamic_names.value_or(options.max_dynamic_names);
  options.group_by_site = settings.grouping.group_by_site;
  return options;
}

ProfilerOptions profiler_options(const Settings& settings) {
  ProfilerOptions options = with_timeline_settings(ProfilerOptions{}, settings);
  if (settings.throttle_trace) options.overhead_budget = settings.overhead_budget;
  return options;
}

struct Session::Results {
  std::optional<Summary> summary;
  /// Without the open calls, which would move from bucket to bucket.
  std::optional<Summary> for_prometheus;
  std::optional<Summary> metrics;
  std::optional<Trace> trace;
};

Session::Session(Settings settings, Job job)
    : settings_(std::move(settings)),
      has_starter_(job.has_starter),
      files_(std::move(job.id)),
      rewriter_(
          "recfn-summary", [this] { return rewrite_summary(), settings_.rewrite_interval; },
          settings_.rewrite_interval, platform::BackgroundThread::InChild::resumes) {
  settle_paths(settings_, has_starter_);
  // Without the hook, the rest is still worth having.
  if (std::exchange(settings_.allocations, false))
    run_and_report([this] { settings_.allocations = !measures::prepare_allocations().empty(); });
  // The first to ask for a budget calibrates it, which it can only do while nothing observes.
  if (settings_.needs_statistics()) run_and_report([this] { start_statistics(); });
  if (settings_.flight) run_and_report([this] { start_recorder(); });
  if (settings_.needs_profiler())
    run_and_report([this] { profiler_.emplace(profiler_options(settings_)); });
  if (settings_.wants_summary() && settings_.rewrite_interval.count() > 0)
    run_and_report([this] { rewriter_.start_or_throw(); });
}

void Session::finish() {
  std::optional<Trace> trace;
  cease_periodic_writes();
  if (statistics_) statistics_->stop();
  if (profiler_) run_and_report([&] { trace = profiler_->stop(); });
  rewriter_.stop();
  if (metrics_) metrics_->stop_thread();
  write(gather(std::move(trace)));
  if (recorder_) recorder_->flush();
  if (settings_.torch_ops && is_first() && !has_had_torch_op_source()) {
    report_error(
        "torch_ops saw no PyTorch: a Python program must import recfn and torch, and a C++ program "
        "must call recfn::connect_torch_ops()");
  }
}

void Session::cease_periodic_writes() noexcept {
  periodic_writes_ceased_.store(true);
  if (metrics_) metrics_->cease_writing();
}

void Session::write_results_so_far(void (*when_past_locks)() noexcept) noexcept {
  const EnabledGuard unobserved(false);
  std::optional<Trace> trace;
  if (profiler_) run_and_report([&] { trace = profiler_->snapshot(); });
  const Results results = gather(std::move(trace));
  // Writing takes it too, and a thread that is gone may have it.
  { const platform::ForkLock lock; }
  when_past_locks();
  write(results);
}

Session::Results Session::gather(std::optional<Trace> trace) {
  Results results;
  if (metrics_) run_and_report([&] { results.metrics = metrics_->last_figures(); });
  results.trace = std::move(trace);
  run_and_report([&] { add_summary(results); });
  return results;
}

void Session::add_summary(Results& results) const {
  if (settings_.summarizes_trace()) {
    if (results.trace) results.summary = summarize(*results.trace, settings_.grouping);
  } else if (statistics_ && settings_.wants_summary()) {
    results.summary = statistics_->snapshot_with_open_calls();
    if (settings_.rewrite_interval.count() > 0) results.for_prometheus = statistics_->snapshot();
  }
}

// The quickest first, in case time runs out.
void Session::write(const Results& results) {
  quiet_ = false;
  if (results.metrics) run_and_report([&] { metrics_->write_last(*results.metrics); });
  if (results.summary) write_summary(results);
  // Most children are there only to run something else, and have nothing to tell.
  if (!results.trace || !(is_first() || has_own_events(*results.trace))) return;
  for (const std::string& pattern : settings_.trace_files) {
    write_file(pattern, [&](formats::Sink& file, bool) {
      formats::write_as(*results.trace, trace_format_of(pattern).value_or(TraceFormat::json), file);
    });
  }
}

void Session::write_summary(const Results& results) {
  const Summary& summary = *results.summary;
  if (!is_first() && summary.rows.empty() && summary.dropped == 0) return;
  for (const std::string& pattern : settings_.summary_files) {
    write_file(pattern, [&](formats::Sink& file, bool) {
      const SummaryFormat format = summary_format_of(pattern).value_or(SummaryFormat::table);
      const bool as_counters = format == SummaryFormat::prometheus && results.for_prometheus;
      render(as_counters ? *results.for_prometheus : summary, format, settings_, file);
    });
  }
  if (settings_.print_summary) run_and_report([&] { print(summary); });
}

void Session::rewrite_summary() noexcept {
  const EnabledGuard unobserved(false);
  run_and_report([this] {
    Results results;
    if (profiler_ && settings_.summarizes_trace()) results.trace = profiler_->snapshot();
    add_summary(results);
    if (!results.summary || periodic_writes_ceased_.load()) return;
    write_summary(results);
    quiet_ = true;
  });
}

void Session::write_file(const std::string& pattern, const formats::JobFiles::Render& render) {
  run_and_report([&] {
    const std::string path =
        base::expand_pid(is_forked() ? base::with_pid(pattern) : pattern, platform::process_id());
    std::string written = path;
    try {
      formats::apart_from_host(path, [&] {
        const EnabledGuard unobserved(false);
        written = files_.write(path, render);
      });
    } catch (const std::exception&) {
      if (!quiet_) throw;
    }
    if (written != path && !quiet_)
      platform::write_error_line("wrote " + written + ", since another process has written " +
                                 (base::on_windows ? "or opened " : "") + path);
  });
}

void Session::start_statistics() {
  statistics_ = std::make_shared<detail::StatisticsRegistration>(statistics_options(settings_));
  if (!settings_.metrics_file.empty())
    metrics_.emplace(statistics_, base::path_from(settings_.metrics_file), settings_.metrics);
}

void Session::start_recorder() {
  FlightRecorderOptions options = with_timeline_settings(settings_.recorder, settings_);
  if (settings_.overhead_budget > 0) options.overhead_budget = settings_.overhead_budget;
  options.on_dump = tell_of_dump;
  recorder_.emplace(options);

  // The first dump may be that of a crash, when it is too late to be told.
  const std::filesystem::path folder =
      base::path_from(base::expand_pid(options.dump_path, first_process_)).parent_path();
  std::error_code unknown;
  if (!folder.empty() && !std::filesystem::is_directory(folder, unknown)) {
    report_error("dumps will fail until there is a folder " + base::text_of(folder));
  }
}

bool Session::is_forked() const noexcept { return platform::first_process_id() != first_process_; }

void Session::print(const Summary& summary) const {
  const std::string heading =
      is_first() ? ""
                 : base::expand_pid(is_forked() ? "Forked process %p:\n" : "Process %p:\n",
                                    platform::process_id());
  // So that the table follows the program's own output where both go to one place.
  if (!rewriter_.is_calling_thread()) platform::flush_stdout_if_free();
  platform::write_to_stderr(heading + to_table(summary, settings_.table) +
                            (summary.rows.empty() ? why_empty() : ""));
}

const char* Session::why_empty() const noexcept {
  if (settings_.sampling_roots < 1) {
    return "roots= samples whole call trees. With a guard in main(), the run is one tree, so it is "
           "either all kept or all skipped.\n";
  }
  if (!settings_.exclude.empty() || !settings_.exclude_categories.empty()) {
    return "Scopes that match exclude or exclude_categories do not count.\n";
  }
  return settings_.names.empty() && settings_.categories.empty()
             ? ""
             : "Only scopes that match names and categories count. Matching is case-sensitive.\n";
}

}  // namespace runtime
RECFN_NAMESPACE_END
