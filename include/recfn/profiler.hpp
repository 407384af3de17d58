// Records a timeline of every scope, from construction until stop(). docs/profiler.md is the
// manual.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/record_function.hpp>
#include <recfn/trace.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

RECFN_NAMESPACE_BEGIN

namespace detail {
class TimelineRegistration;
}

struct ProfilerOptions {
  /// The most bytes that recorded events may take, on all threads together. Memory is taken as it
  /// is needed; a plain scope takes 8 or 16 bytes. What does not fit is counted in `Trace::lost`.
  std::size_t memory_limit = std::size_t{256} << 20;
  bool record_inputs = false;
  /// As the Observer functions of the same names.
  std::vector<std::string> categories{};
  std::vector<std::string> names{};
  double sampling = 1;
  double sampling_roots = 1;
  bool record_outputs = false;
  /// Records only the constructing thread, and work that carries its context.
  bool this_context_only = false;
  /// Replaces the built-in clock, as in a simulation or a test. It is called inside guards, on any
  /// thread, and must not throw.
  std::chrono::nanoseconds (*clock)() = nullptr;
  /// As the Observer functions of the same names.
  std::vector<std::string> exclude{};
  std::vector<std::string> exclude_categories{};
  /// Scopes that end sooner than this are left out, and count as self time of their parents.
  std::chrono::nanoseconds min_duration{};
  /// As StatisticsOptions::overhead_budget. With 0, no budget throttles this trace.
  double overhead_budget = 0;
  /// Also takes PyTorch's operators; see <recfn/integrations/aten.hpp>.
  bool torch_ops = false;
  /// As in StatisticsOptions.
  bool cpu = false;
  bool allocations = false;
};

/// Any number of profilers may run at once. Any number of threads may call one, as long as none
/// moves or destroys it. In a forked child it starts afresh, and records the child.
class [[nodiscard]] Profiler {
 public:
  /// Starts recording. Throws std::invalid_argument for a bad option, and std::system_error at the
  /// limit on observers or without memory.
  Profiler() : Profiler(ProfilerOptions{}) {}
  RECFN_API explicit Profiler(const ProfilerOptions& options);
  /// Sets or clears `error`. After a failure the profiler is not running.
  RECFN_API Profiler(const ProfilerOptions& options, std::error_code& error) noexcept;

  RECFN_API Profiler(Profiler&& other) noexcept;
  RECFN_API Profiler& operator=(Profiler&& other) noexcept;
  /// Stops, and discards what was recorded.
  RECFN_API ~Profiler();

  /// Whether it is recording.
  RECFN_API explicit operator bool() const noexcept;

  /// What has been recorded so far, while the threads and the recording go on.
  RECFN_API Trace snapshot() const;

  /// Ends the recording and frees its memory. Scopes that are still open are kept, and marked
  /// unfinished. Once stopped, this and snapshot() give an empty trace. Both throw
  /// std::bad_alloc if there is no memory for the trace.
  RECFN_API Trace stop();

 private:
  std::unique_ptr<detail::TimelineRegistration> recorder_;
};

RECFN_NAMESPACE_END
