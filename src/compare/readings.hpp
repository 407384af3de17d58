// The times in Google Benchmark's JSON, in which programs that take turns also answer.
#pragma once

#include <recfn/timer/measurement.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// One benchmark in one run. Times are for one iteration, as means over its repetitions.
struct Reading {
  std::string name{};
  /// Or the manual time.
  Seconds real_time{};
  Seconds cpu_time{};
  /// Of one repetition; 0 where only aggregates were reported.
  double iterations = 0;
  double threads = 1;
  /// Of Google Benchmark, where it says.
  std::string library_version{};
  /// Why it was skipped, if it was.
  std::optional<std::string> skipped{};
  /// It was skipped by SkipWithError, which before 1.8 is the only way to skip.
  bool is_error = false;
};

/// In the order of registration. Empty text gives none, and text that is not JSON gives nothing.
std::optional<std::vector<Reading>> parse_readings(std::string_view json);

}  // namespace comparing
RECFN_NAMESPACE_END
