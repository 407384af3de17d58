// Turns a Trace or a Summary into text and files. Every function here may be called from any
// thread, gives the same bytes for the same input, and ignores the locale. Names may be any bytes:
// invalid UTF-8 becomes U+FFFD, and nothing in a name acts as markup, a formula or an escape.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

RECFN_NAMESPACE_BEGIN

enum class SortBy : std::uint8_t { name, calls, total, self, mean, min, p50, p90, p99, max };

struct TableOptions {
  /// Names ascend and figures descend. A tree sorts siblings; its nodes have no distribution, so
  /// `min`, `max` and the quantiles sort them by `mean`.
  SortBy sort_by = SortBy::total;
  /// The most rows to show, or 0 for all. A tree keeps the best-ranked nodes whose parents it kept.
  std::size_t limit = 0;
  /// Shows the call tree in place of the flat rows, if the summary has one.
  bool tree = false;
  /// Turns the order round.
  bool reverse = false;
  /// Shows file and line in a table, which it also does where only they tell rows apart. CSV and
  /// JSON always have them.
  bool locations = false;
  /// Sorts by this measure in place of time: by its self amount if `sort_by` is `self`, else by its
  /// total.
  std::optional<Measure> sort_measure{};
};

/// A table for people, in readable units. Estimates are marked `~` and have their error, and the
/// footer states losses and the cost of measuring.
RECFN_API std::string to_table(const Summary& summary, const TableOptions& options = {});

/// The same rows for programs, with times in whole nanoseconds. In CSV a loss is a last line,
/// "(dropped)", that has `calls` and no other figure. JSON always has the histograms and the tree,
/// so that `load_summary` reads all of it back.
RECFN_API std::string to_csv(const Summary& summary, const TableOptions& options = {});
RECFN_API std::string to_json(const Summary& summary, const TableOptions& options = {});

struct PrometheusOptions {
  /// Starts every metric's name.
  std::string prefix = "recfn";
  /// Names and values of labels to put on every series.
  std::vector<std::pair<std::string, std::string>> labels{};
  /// The histogram's upper bounds, ascending. If empty: 1, 2.5 and 5 times each power of ten, from
  /// 100 ns to 100 s. Use the same on all machines, so that their buckets add up.
  std::vector<std::chrono::nanoseconds> buckets{};
};

/// Prometheus's text format, version 0.0.4. Rows whose labels come out the same are added up, so
/// no series appears twice. Throws std::invalid_argument for a bad prefix, label name or bound.
RECFN_API std::string to_prometheus(const Summary& summary, const PrometheusOptions& options = {});

/// .json (Chrome's trace events), .json.gz, .pftrace (Perfetto), .folded (stacks), .html
enum class TraceFormat : std::uint8_t { json, json_gz, perfetto, folded, html };

/// .txt, .csv, .json, .prom, .html
enum class SummaryFormat : std::uint8_t { table, csv, json, prometheus, html };

/// The format that `save` picks for a path, by its extension in any letter case.
RECFN_API std::optional<TraceFormat> trace_format_of(const std::filesystem::path& path);
RECFN_API std::optional<SummaryFormat> summary_format_of(const std::filesystem::path& path);

/// Writes a file in the format that its extension names. The data streams into a new file beside
/// it, which is synced and then replaces it in one step: after a failure an older file is as it
/// was. Throws std::invalid_argument, listing the known extensions, for any other, and
/// std::system_error if writing fails; that raises no signal.
RECFN_API void save(const Trace& trace, const std::filesystem::path& path);
RECFN_API void save(const Summary& summary, const std::filesystem::path& path);

/// The same, whatever the extension.
RECFN_API void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format);
RECFN_API void save(const Summary& summary, const std::filesystem::path& path,
                    SummaryFormat format);

/// These set or clear `error` and never throw. The code for an unknown extension equals
/// std::errc::invalid_argument, and its message lists the known ones.
RECFN_API void save(const Trace& trace, const std::filesystem::path& path,
                    std::error_code& error) noexcept;
RECFN_API void save(const Summary& summary, const std::filesystem::path& path,
                    std::error_code& error) noexcept;
RECFN_API void save(const Trace& trace, const std::filesystem::path& path, TraceFormat format,
                    std::error_code& error) noexcept;
RECFN_API void save(const Summary& summary, const std::filesystem::path& path, SummaryFormat format,
                    std::error_code& error) noexcept;

RECFN_NAMESPACE_END
