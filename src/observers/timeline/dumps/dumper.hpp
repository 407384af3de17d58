// Takes requests for dumps from guards, signal handlers and callers, holds them to their limits,
// and writes them on a thread of its own.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/flight_recorder.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <system_error>

#include "formats/job_files.hpp"
#include "observers/timeline/dumps/dump_path.hpp"
#include "observers/timeline/dumps/short_text.hpp"
#include "observers/timeline/dumps/slow_scopes.hpp"
#include "observers/timeline/thread_log_copy.hpp"
#include "observers/timeline/timeline_observer.hpp"
#include "platform/background_thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

/// What a dump says of itself if it holds less than the rings did.
inline constexpr std::string_view cut_to_dump_size = "older events left out to keep to dump_size";

/// Tells the error handler why a dump was not written. Throws std::bad_alloc.
void report_failure(const Dump& dump);

class Dumper final : public timeline::Watcher {
 public:
  /// Throws std::invalid_argument.
  explicit Dumper(const FlightRecorderOptions& options);

  /// Before the recording's observer is added. It must outlive close().
  void attach(const timeline::TimelineObserver& recording) noexcept { recording_ = &recording; }
  /// Starts the thread if a trigger needs it. Throws std::system_error.
  void start();
  /// Writes what was asked for, and ends the thread.
  void close() noexcept;

  bool request_by_call(std::string_view reason) noexcept;
  /// Async-signal-safe.
  void request_by_signal(int signal) noexcept;
  void flush() noexcept;

  DumpCounts counts() const noexcept { return {written_, failed_, suppressed_}; }
  const DumpPath& path() const noexcept { return path_; }
  std::size_t dump_size() const noexcept { return dump_size_; }
  const SlowLimits& limits() const noexcept { return limits_; }

  void thread_arrived() noexcept override;
  void scope_ran_long(const Call& call, std::uint64_t ticks) noexcept override;
  void forked() noexcept override;

 private:
  struct Request {
    /// Hands the other fields from the thread that asks to the one that writes.
    std::atomic<bool> ready{false};
    Reason reason{};
    /// A busy thread goes right round its ring before the writer wakes, so it leaves a copy.
    timeline::ThreadLogCopy held{};
  };
  enum class Hold : bool { nothing, own_log };
  static constexpr std::uint64_t queue_size = 16;

  /// Async-signal-safe.
  bool enqueue(const Reason& reason, Hold hold) noexcept;
  std::chrono::nanoseconds serve() noexcept;
  void wait_until_served() noexcept;
  void write(Request& request, std::uint64_t number) noexcept;

  DumpPath path_;
  SlowLimits limits_;
  std::chrono::nanoseconds min_interval_;
  std::uint64_t max_dumps_;
  std::function<void(const Dump&)> on_dump_;
  std::size_t dump_size_;
  bool has_triggers_;
  bool needs_signal_stacks_;
  const timeline::TimelineObserver* recording_ = nullptr;

  // Request n is at n % queue_size. Those from `served_` up to `accepted_` are waiting.
  Request requests_[queue_size];
  std::atomic<std::uint64_t> accepted_{0};
  std::atomic<std::uint64_t> served_{0};
  std::atomic<std::int64_t> next_allowed_{INT64_MIN};

  std::atomic<std::uint64_t> written_{0};
  std::atomic<std::uint64_t> failed_{0};
  std::atomic<std::uint64_t> suppressed_{0};

  std::atomic<std::uint64_t> flushes_asked_{0};
  std::atomic<std::uint64_t> flushes_done_{0};
  std::atomic<bool> closing_{false};
  platform::Notifier flushed_;
  std::optional<StuckScopeFinder> finder_{std::in_place};
  formats::JobFiles files_;
  platform::BackgroundThread thread_;
};

}  // namespace dumps
RECFN_NAMESPACE_END
