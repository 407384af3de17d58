// Turns the fields of Google Benchmark's JSON into measurements, as the parser meets them.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <recfn/timer/measurement.hpp>

#include "timer/json_fields.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Damage is held back until `measurements`, since the text may yet turn out to be recfn's own.
class GoogleResults {
 public:
  /// `path` is empty if the text is not a file's.
  explicit GoogleResults(std::string_view path) : path_(path) {}

  static bool reads(std::string_view top_level_key) {
    return top_level_key == "context" || top_level_key == "benchmarks";
  }

  /// Takes a value inside `depth` arrays and objects, or the start of one. Returns whether it had a
  /// use for it.
  bool take(std::size_t depth, const std::string& key, Json value);
  /// Ends the array or object whose values are at `depth`.
  void close(std::size_t depth);

  bool was_found() const noexcept { return was_found_; }
  std::vector<Measurement> measurements() const;

 private:
  struct Benchmark {
    TaskSpec task;
    std::int64_t iterations = 1;
    /// For one iteration.
    std::vector<Seconds> repetitions{};
    std::optional<Seconds> aggregate{};
  };

  void add_run();
  Benchmark& benchmark_of(const std::string& name);

  std::string_view path_;
  bool was_found_ = false;
  bool in_benchmarks_ = false;
  std::size_t runs_ = 0;
  JsonFields run_{"name",     "run_name",       "run_type",         "family_index",
                  "threads",  "aggregate_name", "error_occurred",   "error_message",
                  "skipped",  "skip_message",   "iterations",       "real_time",
                  "cpu_time", "time_unit",      "items_per_second", "bytes_per_second"};
  std::string date_;
  std::vector<Benchmark> benchmarks_;
  /// By name and family: a program may register one name twice.
  std::map<std::string, std::map<double, std::size_t>> indices_;
  std::string first_failure_;
  std::optional<std::string> damage_;
};

}  // namespace timing
RECFN_NAMESPACE_END
