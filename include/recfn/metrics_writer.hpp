// Keeps a file of Prometheus text up to date, for a textfile collector to pick up.
// docs/production.md is the manual.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/export.hpp>
#include <recfn/statistics.hpp>

#include <chrono>
#include <filesystem>
#include <memory>
#include <system_error>

RECFN_NAMESPACE_BEGIN

namespace detail {
class MetricsFile;
}

struct MetricsWriterOptions {
  /// The time between writes; at least a millisecond.
  std::chrono::nanoseconds interval = std::chrono::seconds(15);
  /// In a label's value, as in the path, `%p` is the process id and `%%` a percent sign.
  PrometheusOptions prometheus{};
};

/// Writes at once, then at each interval from a thread of its own, and a last time when it is
/// stopped or destroyed. Each write replaces the file in one step. The first of a run of failures
/// on that thread goes to the error handler, and writing goes on. A forked child writes only if the
/// path has `%p`, or once its parent is gone. If another process writes the file too, this one
/// moves to `NAME.PID.prom`. Any number of threads may call one writer, as long as none moves or
/// destroys it.
class [[nodiscard]] MetricsWriter {
 public:
  /// `statistics` may be moved or destroyed afterwards. A relative path is fixed now. Throws
  /// std::invalid_argument for a bad option, and std::system_error if the first write fails.
  RECFN_API MetricsWriter(const Statistics& statistics, const std::filesystem::path& path,
                          const MetricsWriterOptions& options = {});
  /// Sets or clears `error`. After a failure the writer is not running.
  RECFN_API MetricsWriter(const Statistics& statistics, const std::filesystem::path& path,
                          const MetricsWriterOptions& options, std::error_code& error) noexcept;

  RECFN_API MetricsWriter(MetricsWriter&& other) noexcept;
  RECFN_API MetricsWriter& operator=(MetricsWriter&& other) noexcept;
  RECFN_API ~MetricsWriter();

  /// Whether it is running.
  RECFN_API explicit operator bool() const noexcept;

  /// Writes now, on the calling thread, if it is running. Throws std::system_error.
  RECFN_API void write();
  RECFN_API void write(std::error_code& error) noexcept;

  /// Writes a last time and leaves the file in place; harmless twice. A failure goes to the error
  /// handler.
  RECFN_API void stop() noexcept;

 private:
  std::unique_ptr<detail::MetricsFile> file_;
};

RECFN_NAMESPACE_END
