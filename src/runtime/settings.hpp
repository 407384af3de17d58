// What the RECFN variable asks for. Parsing is a pure function of the text: it reads no file, clock
// or locale, and starts nothing.
#pragma once

#include <recfn/export.hpp>
#include <recfn/flight_recorder.hpp>
#include <recfn/metrics_writer.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace runtime {

struct Settings {
  bool help = false;
  bool allows_attach = false;

  // What to produce. Paths are patterns, in which `%p` is the process id.
  bool print_summary = false;
  std::vector<std::string> summary_files{};
  std::vector<std::string> trace_files{};
  std::string metrics_file{};
  bool flight = false;
  /// Of the summary; 0 to write it only at the end.
  std::chrono::nanoseconds rewrite_interval{};

  // For every observer.
  std::vector<std::string> categories{};
  std::vector<std::string> names{};
  std::vector<std::string> exclude{};
  std::vector<std::string> exclude_categories{};
  double sampling = 1;
  double sampling_roots = 1;
  std::optional<std::size_t> memory_limit{};
  bool torch_ops = false;
  bool cpu = false;
  bool allocations = false;
  bool record_inputs = false;
  bool record_outputs = false;
  std::chrono::nanoseconds min_duration{};

  double overhead_budget = 0;
  bool throttle_trace = false;
  std::optional<std::size_t> max_dynamic_names{};
  TableOptions table{};
  SummaryOptions grouping{};
  MetricsWriterOptions metrics{};
  /// Only the fields that the other observers lack are set.
  FlightRecorderOptions recorder{};
  /// Empty unless the option was given; `recorder` has the outcome.
  std::optional<int> dump_signal{};
  std::optional<bool> dump_on_crash{};

  /// A line for each option that was left out or cannot be held, which names it. The others hold.
  std::vector<std::string> mistakes{};

  bool wants_summary() const noexcept { return print_summary || !summary_files.empty(); }
  /// Statistics knows neither threads nor inputs.
  bool summarizes_trace() const noexcept {
    return wants_summary() && (grouping.group_by_thread || grouping.group_by_inputs);
  }
  bool needs_profiler() const noexcept { return !trace_files.empty() || summarizes_trace(); }
  bool needs_statistics() const noexcept {
    return !metrics_file.empty() || (wants_summary() && !summarizes_trace());
  }
  bool observes() const noexcept { return needs_profiler() || needs_statistics() || flight; }
};

/// Accepts any bytes, and throws only std::bad_alloc.
Settings parse_settings(std::string_view text);

/// Whether some output is a summary that the table's options apply to.
bool has_table(const Settings& settings);

struct OptionText {
  std::string_view name;
  /// `name`, `name=VALUE` or `name[=VALUE]`.
  std::string_view usage;
  std::string_view help;
};

/// Every option, for the flags of the recfn command.
std::vector<OptionText> option_texts();

/// What `RECFN=help` prints.
std::string help_text();

}  // namespace runtime
RECFN_NAMESPACE_END
