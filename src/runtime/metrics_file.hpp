// What stands behind a MetricsWriter.
#pragma once

#include <recfn/metrics_writer.hpp>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "formats/job_files.hpp"
#include "platform/background_thread.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// With this process's id for `%p` in the labels' values.
std::string to_prometheus_with_pid(const Summary& summary, PrometheusOptions options);

/// A collector refuses files that repeat one another's series. Does nothing if a label has the id.
void add_pid_label(PrometheusOptions& options);

class MetricsFile {
 public:
  /// Throws as MetricsWriter does.
  MetricsFile(std::shared_ptr<StatisticsRegistration> figures, const std::filesystem::path& path,
              const MetricsWriterOptions& options);
  MetricsFile(const MetricsFile&) = delete;
  MetricsFile& operator=(const MetricsFile&) = delete;
  ~MetricsFile() { stop(); }

  bool is_running() const noexcept;
  void write();
  void stop() noexcept;

  /// In place of stop(), in steps, where the thread cannot be waited for. The first is
  /// async-signal-safe, and the second takes the locks that the third needs.
  void cease_writing() noexcept { stopped_.store(true); }
  Summary last_figures();
  void write_last(const Summary& summary);

  /// Ends the thread, and leaves the last write to those steps.
  void stop_thread() noexcept;

 private:
  class Turn;

  bool is_forked() const noexcept;
  bool may_write(const Summary& summary, bool last);
  void save(const Summary& summary);
  void write_and_report(bool last) noexcept;

  const std::shared_ptr<StatisticsRegistration> figures_;
  const std::string pattern_;
  const PrometheusOptions options_;
  const std::uint32_t first_process_ = platform::first_process_id();
  /// The process that writes the file, if the path has no `%p`.
  std::atomic<std::uint32_t> owner_{platform::process_id()};
  std::atomic<std::uint32_t> writing_process_{0};
  std::atomic<int> writes_left_out_{0};
  std::atomic<bool> failing_{false};
  std::atomic<bool> stopped_{false};
  formats::JobFiles files_;
  platform::BackgroundThread thread_;
  platform::ForkListener fork_listener_;
};

}  // namespace detail
RECFN_NAMESPACE_END
