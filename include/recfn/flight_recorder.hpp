// Keeps each thread's latest events in fixed memory, and writes them out when something goes wrong.
// docs/flight-recorder.md is the manual.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/record_function.hpp>
#include <recfn/trace.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

RECFN_NAMESPACE_BEGIN

namespace detail {
class FlightRecording;
}

/// Asks for a dump when a scope has run for longer than `limit`, whether it has ended or not.
struct SlowScope {
  /// A pattern, as in Observer::names.
  std::string name{};
  std::chrono::nanoseconds limit{};
};

/// A dump that was written, or that failed.
struct Dump {
  std::string path{};
  std::string reason{};
  std::error_code error{};
};

struct DumpCounts {
  std::uint64_t written = 0;
  std::uint64_t failed = 0;
  /// Turned away by `min_dump_interval` or `max_dumps`, or because 16 were waiting.
  std::uint64_t suppressed = 0;
};

struct FlightRecorderOptions {
  /// The most bytes that recorded events may take, on all threads together.
  std::size_t memory_limit = std::size_t{256} << 20;
  bool record_inputs = false;
  /// As the Observer functions of the same names.
  std::vector<std::string> categories{};
  std::vector<std::string> names{};
  double sampling = 1;
  double sampling_roots = 1;
  bool record_outputs = false;
  /// The bytes in each thread's ring, rounded down to a power of two; at least 16 KiB. A plain
  /// scope takes 16.
  std::size_t memory_per_thread = std::size_t{256} << 10;

  /// Where dumps go, in the format that the extension names. `%p` is the process id, `%n` the
  /// dump's number from 1, and `%%` a percent sign. A forked child adds its id if there is no `%p`.
  std::string dump_path = "recfn-flight-%p-%n.json";
  /// Where several match a scope, the lowest limit counts.
  std::vector<SlowScope> slow_scopes{};
  /// A signal that asks for a dump, such as SIGUSR2; 0 for none.
  int dump_signal = 0;
  /// Dumps on SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGABRT, always as JSON, with "crash" for `%n`.
  /// An earlier handler still runs, and the process dies as it would have.
  bool dump_on_crash = false;
  /// These two limit all dumps but that of a crash.
  std::chrono::nanoseconds min_dump_interval = std::chrono::seconds(10);
  std::size_t max_dumps = 10;
  /// Called on the recorder's own thread, whose stack has 1 MiB, after each dump but that of a
  /// crash. It must not stop or destroy the recorder. Without it, failures go to the error handler.
  std::function<void(const Dump&)> on_dump{};

  /// As ProfilerOptions::clock. It times scopes, their limits and `min_dump_interval`.
  std::chrono::nanoseconds (*clock)() = nullptr;
  /// As the Observer functions of the same names.
  std::vector<std::string> exclude{};
  std::vector<std::string> exclude_categories{};
  /// Scopes that end sooner than this are left out, and count as self time of their parents.
  std::chrono::nanoseconds min_duration{};
  /// As StatisticsOptions::overhead_budget. If it is empty, the recorder is under whatever budget
  /// the process has; with 0, under none. No budget throttles a scope that `slow_scopes` names.
  std::optional<double> overhead_budget{};
  /// The most bytes that a dump takes from the rings, besides that of the thread that asked for it
  /// or crashed. Beyond it, each thread gives only its latest events. With 0 it is a sixteenth of
  /// `memory_limit`, between 0.5 and 4 MiB, but at least one ring.
  std::size_t dump_size = 0;
  /// Also takes PyTorch's operators; see <recfn/integrations/aten.hpp>.
  bool torch_ops = false;
  /// As in StatisticsOptions.
  bool cpu = false;
  bool allocations = false;
};

/// Any number of threads may call one recorder, as long as none moves, stops or destroys it. In a
/// forked child it starts afresh, and records the child.
class [[nodiscard]] FlightRecorder {
 public:
  /// Starts recording every thread. Throws std::invalid_argument for a bad option, and
  /// std::system_error at the limit on observers or without memory.
  FlightRecorder() : FlightRecorder(FlightRecorderOptions{}) {}
  RECFN_API explicit FlightRecorder(const FlightRecorderOptions& options);
  /// Sets or clears `error`. After a failure the recorder is not running.
  RECFN_API FlightRecorder(const FlightRecorderOptions& options, std::error_code& error) noexcept;

  RECFN_API FlightRecorder(FlightRecorder&& other) noexcept;
  RECFN_API FlightRecorder& operator=(FlightRecorder&& other) noexcept;
  /// Finishes a dump that was asked for, and stops.
  RECFN_API ~FlightRecorder();

  /// Whether it is recording.
  RECFN_API explicit operator bool() const noexcept;

  /// The latest events and the scopes that are open, while the threads go on. Events that newer
  /// ones have replaced do not count as lost.
  RECFN_API Trace snapshot() const;

  /// Has the recorder's own thread write a dump, and returns at once; false if the limits on dumps
  /// turn it away. The reason is cut to 400 bytes.
  RECFN_API bool dump(std::string_view reason = "requested") noexcept;

  /// Looks for stuck scopes now, and waits until the dumps asked for so far are written.
  RECFN_API void flush() noexcept;

  RECFN_API DumpCounts dump_counts() const noexcept;

  /// Does what the destructor does, and forgets the events and counts; harmless twice.
  RECFN_API void stop() noexcept;

 private:
  std::unique_ptr<detail::FlightRecording> flight_;
};

RECFN_NAMESPACE_END
