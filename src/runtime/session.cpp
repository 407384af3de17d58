#include "runtime/session.hpp"

#include <algorithm>

#include "base/path_pattern.hpp"
#include "formats/save.hpp"
#include "observers/timeline/dumps/dumper.hpp"
#include "platform/output.hpp"
#include "platform/system_file.hpp"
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
  options.sampling = settings.sampling;
  options.sampling_roots = settings.sampling_roots;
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

// As save(), but with the options that were given.
void save_listing(const Summary& summary, const std::string& path, const Settings& settings) {
  const std::optional<SummaryFormat> format = summary_format_of(path);
  const TableOptions& options = settings.table;
  if (format == SummaryFormat::prometheus) {
    return formats::save_prometheus(summary, settings.metrics.prometheus, path);
  }
  if (format == SummaryFormat::table) return formats::save_text(to_table(summary, options), path);
  if (format == SummaryFormat::csv) return formats::save_text(to_csv(summary, options), path);
  if (format == SummaryFormat::json) return formats::save_text(to_json(summary, options), path);
  save(summary, path);
}

// A shell leaves the tilde in `out=~/run.json` as it is.
std::string from_home(const std::string& pattern) {
  const std::string_view home = platform::trusted_variable("HOME");
  return pattern.rfind("~/", 0) == 0 && !home.empty() ? base::as_pattern(home) + pattern.substr(1)
                                                      : pattern;
}

void tell_of_dump(const Dump& dump) {
  if (dump.error) return dumps::report_failure(dump);
  platform::write_error_line("wrote " + dump.path + " (" + dump.reason + ")");
}

}  // namespace

Session::Session(Settings settings) : settings_(std::move(settings)) {
  for (std::string& pattern : settings_.trace_files) pattern = base::anchored(from_home(pattern));
  for (std::string& pattern : settings_.summary_files) pattern = base::anchored(from_home(pattern));
  // The first to ask for a budget calibrates it, which it can only do while nothing observes.
  if (settings_.needs_statistics()) run_and_report([this] { start_statistics(); });
  if (settings_.flight) run_and_report([this] { start_recorder(); });
  if (settings_.needs_profiler()) run_and_report([this] { start_profiler(); });
}

void Session::finish() {
  std::optional<Trace> trace;
  std::optional<Summary> summary;
  if (statistics_) run_and_report([&] { summary = statistics_->stop(); });
  if (profiler_) run_and_report([&] { trace = profiler_->stop(); });
  if (writer_) writer_->stop();
  if (recorder_) recorder_->flush();
  if (settings_.summarizes_trace()) {
    summary.reset();
    if (trace) run_and_report([&] { summary = summarize(*trace, settings_.grouping); });
  }

  // Most children are forked only to run something else, and have nothing to tell.
  if (trace && !(is_child() && trace->size() + trace->dropped() == 0 && trace->instants.empty() &&
                 trace->counters.empty())) {
    write_files(settings_.trace_files, [&](const std::string& path) { save(*trace, path); });
  }
  if (summary && !(is_child() && summary->rows.empty())) {
    write_files(settings_.summary_files,
                [&](const std::string& path) { save_listing(*summary, path, settings_); });
    if (settings_.print_summary) print(*summary);
  }
}

void Session::start_statistics() {
  StatisticsOptions options = with_common_settings(StatisticsOptions{}, settings_);
  options.overhead_budget = settings_.overhead_budget;
  options.max_dynamic_names = settings_.max_dynamic_names.value_or(options.max_dynamic_names);
  statistics_.emplace(options);
  if (settings_.metrics_file.empty()) return;

  // A collector refuses files that repeat one another's series.
  auto& labels = settings_.metrics.prometheus.labels;
  const auto tells_pid = [](const auto& label) {
    return label.first == "pid" || base::has_pid(label.second);
  };
  if (base::has_pid(settings_.metrics_file) &&
      std::none_of(labels.begin(), labels.end(), tells_pid)) {
    labels.emplace_back("pid", "%p");
  }
  writer_.emplace(*statistics_, from_home(settings_.metrics_file), settings_.metrics);
}

void Session::start_profiler() {
  ProfilerOptions options = with_timeline_settings(ProfilerOptions{}, settings_);
  if (settings_.thin_trace) options.overhead_budget = settings_.overhead_budget;
  profiler_.emplace(options);
}

void Session::start_recorder() {
  FlightRecorderOptions options = with_timeline_settings(settings_.recorder, settings_);
  options.dump_path = from_home(options.dump_path);
  if (settings_.overhead_budget > 0) options.overhead_budget = settings_.overhead_budget;
  options.on_dump = tell_of_dump;
  recorder_.emplace(options);

  // The first dump may be that of a crash, when it is too late to be told.
  const std::filesystem::path folder =
      std::filesystem::path(base::expand_pid(options.dump_path, first_process_)).parent_path();
  std::error_code unknown;
  if (!folder.empty() && !std::filesystem::is_directory(folder, unknown)) {
    report_error("dumps will fail until there is a folder " + folder.native());
  }
}

bool Session::is_child() const noexcept { return platform::process_id() != first_process_; }

template <class Write>
void Session::write_files(const std::vector<std::string>& patterns, Write write) const {
  for (const std::string& pattern : patterns) {
    run_and_report([&] {
      write(
          base::expand_pid(is_child() ? base::with_pid(pattern) : pattern, platform::process_id()));
    });
  }
}

void Session::print(const Summary& summary) const {
  const std::string heading =
      is_child() ? base::expand_pid("Forked process %p:\n", platform::process_id()) : "";
  // So that the table follows the program's own output where both go to one place.
  platform::flush_stdout_if_free();
  platform::write_to_stderr(heading + to_table(summary, settings_.table) +
                            (summary.rows.empty() ? why_empty() : ""));
}

const char* Session::why_empty() const noexcept {
  if (settings_.sampling_roots < 1) {
    return "roots skips an outermost scope with all under it: a guard in main makes that the "
           "run.\n";
  }
  if (!settings_.exclude.empty() || !settings_.exclude_categories.empty()) {
    return "Scopes that match exclude or exclude_categories do not count.\n";
  }
  return settings_.names.empty() && settings_.categories.empty()
             ? ""
             : "Only scopes that match names and categories count, in the same letter case.\n";
}

}  // namespace runtime
RECFN_NAMESPACE_END
