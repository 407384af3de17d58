// Runs the observers that some Settings ask for, and writes their results. One session may follow
// another.
#pragma once

#include <recfn/flight_recorder.hpp>
#include <recfn/profiler.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "formats/job_files.hpp"
#include "observers/statistics/statistics_registration.hpp"
#include "platform/background_thread.hpp"
#include "runtime/metrics_file.hpp"
#include "runtime/settings.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

StatisticsOptions statistics_options(const Settings& settings);
ProfilerOptions profiler_options(const Settings& settings);

/// How a process stands to the others that have the same settings.
struct Job {
  /// As platform::job_id.
  std::string id{};
  /// One of them started this one, and has the first right to the files.
  bool has_starter = false;
};

/// Each part starts and finishes by itself, so one that fails does not take the others along.
/// Failures go to the error handler.
class Session {
 public:
  Session(Settings settings, Job job);

  /// Whether finish() writes anything but dumps.
  bool has_results() const noexcept { return statistics_ || profiler_; }

  /// Writes the results. A flight recorder goes on until the session is destroyed.
  void finish();

  /// In place of finish(), where other threads cannot be waited for. The first is
  /// async-signal-safe, and the second is for another thread or a platform::ProcessCopy.
  void cease_periodic_writes() noexcept;
  void write_results_so_far(void (*when_past_locks)() noexcept) noexcept;

 private:
  struct Results;

  void start_statistics();
  void start_recorder();
  bool is_forked() const noexcept;
  bool is_first() const noexcept { return !has_starter_ && !is_forked(); }
  Results gather(std::optional<Trace> trace);
  void write(const Results& results);
  void write_summary(const Results& results);
  void add_summary(Results& results) const;
  void rewrite_summary() noexcept;
  void write_file(const std::string& pattern, const formats::JobFiles::Render& render);
  void print(const Summary& summary) const;
  const char* why_empty() const noexcept;

  Settings settings_;
  const bool has_starter_;
  const std::uint32_t first_process_ = platform::first_process_id();
  formats::JobFiles files_;
  std::optional<FlightRecorder> recorder_;
  std::shared_ptr<detail::StatisticsRegistration> statistics_;
  std::optional<detail::MetricsFile> metrics_;
  std::optional<Profiler> profiler_;
  /// Set while a periodic write repeats what an earlier one has said.
  bool quiet_ = false;
  std::atomic<bool> periodic_writes_ceased_{false};
  platform::BackgroundThread rewriter_;
};

}  // namespace runtime
RECFN_NAMESPACE_END
