// Runs the observers that some Settings ask for, and writes their results. One session may follow
// another.
#pragma once

#include <recfn/flight_recorder.hpp>
#include <recfn/metrics_writer.hpp>
#include <recfn/profiler.hpp>
#include <recfn/statistics.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "platform/process.hpp"
#include "runtime/settings.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Each part starts and finishes by itself, so one that fails does not take the others along.
/// Failures go to the error handler.
class Session {
 public:
  explicit Session(Settings settings);

  /// Writes the results. A flight recorder goes on until the session is destroyed.
  void finish();

 private:
  void start_statistics();
  void start_profiler();
  void start_recorder();
  bool is_child() const noexcept;
  template <class Write>
  void write_files(const std::vector<std::string>& patterns, Write write) const;
  void print(const Summary& summary) const;
  const char* why_empty() const noexcept;

  Settings settings_;
  const std::uint32_t first_process_ = platform::process_id();
  std::optional<FlightRecorder> recorder_;
  std::optional<Statistics> statistics_;
  std::optional<MetricsWriter> writer_;
  std::optional<Profiler> profiler_;
};

}  // namespace runtime
RECFN_NAMESPACE_END
