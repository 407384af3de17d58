// Gathers each name's calls, times and quantiles, and the call tree, in bounded memory. It is made
// to be left on. docs/statistics.md is the manual.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/record_function.hpp>
#include <recfn/summary.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

RECFN_NAMESPACE_BEGIN

namespace detail {
class StatisticsRegistration;
}

struct StatisticsOptions {
  /// The share of the time that measuring may add, such as 0.01. A process has one budget, the
  /// lowest that is asked for, and one thread that holds it. It is met by sampling or muting hot
  /// sites; see docs/budget.md. 0 measures every call.
  double overhead_budget = 0;
  /// As the Observer functions of the same names.
  std::vector<std::string> categories{};
  std::vector<std::string> names{};
  double sampling = 1;
  double sampling_roots = 1;
  /// The most bytes that figures may take, on all threads together. Memory is taken as it is
  /// needed. Calls that do not fit are counted in `Summary::dropped`.
  std::size_t memory_limit = std::size_t{256} << 20;
  /// The most dynamic names that get rows of their own. Later ones share the overflow row.
  std::size_t max_dynamic_names = 1000;
  /// The most paths in each thread's call tree. Calls on later ones still count in their rows.
  std::size_t max_paths = 10000;
  /// Replaces the built-in clock, as in a simulation or a test. It is called inside guards, on any
  /// thread, and must not throw.
  std::chrono::nanoseconds (*clock)() = nullptr;
  /// As the Observer functions of the same names.
  std::vector<std::string> exclude{};
  std::vector<std::string> exclude_categories{};
  /// Gives each guard its own row, even where several have the same name.
  bool group_by_site = false;
  /// Also takes PyTorch's operators; see <recfn/integrations/aten.hpp>.
  bool torch_ops = false;
  /// Splits each scope's time into on the CPU, blocked and preempted; see docs/measures.md.
  bool cpu = false;
  /// Counts each scope's heap allocations. Without the allocation hook it is a bad option.
  bool allocations = false;
};

/// Observes every thread, and counts a call when it ends. Any number may run at once. Any number of
/// threads may call one, as long as none moves or destroys it. In a forked child it starts afresh.
class [[nodiscard]] Statistics {
 public:
  /// Starts gathering. Throws std::invalid_argument for a bad option, and std::system_error at the
  /// limit on observers, or without memory or a thread.
  Statistics() : Statistics(StatisticsOptions{}) {}
  RECFN_API explicit Statistics(const StatisticsOptions& options);
  /// Sets or clears `error`. After a failure it is not running, and gives empty summaries.
  RECFN_API Statistics(const StatisticsOptions& options, std::error_code& error) noexcept;

  RECFN_API Statistics(Statistics&& other) noexcept;
  RECFN_API Statistics& operator=(Statistics&& other) noexcept;
  RECFN_API ~Statistics();

  /// Whether it is gathering.
  RECFN_API explicit operator bool() const noexcept;

  /// The calls that ended since the start or the last reset. Threads go on and never wait for it,
  /// so a call that ends meanwhile may be in some of its row's figures and not yet in others.
  RECFN_API Summary snapshot() const;

  /// Takes a snapshot and starts from zero in one step, so that each call is counted in exactly one
  /// summary. Names and paths keep their places under the limits. If it throws std::bad_alloc,
  /// the calls are left for the next one.
  RECFN_API Summary reset();

  /// Stops gathering and takes a snapshot. Scopes that are still open are not counted. Later
  /// snapshots give the same figures.
  RECFN_API Summary stop();

 private:
  friend class MetricsWriter;
  std::shared_ptr<detail::StatisticsRegistration> registration_;
};

RECFN_NAMESPACE_END
