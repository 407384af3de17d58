// Tells which scopes have run past their limits, and finds those that are still open.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/flight_recorder.hpp>

#include <chrono>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "observers/page_buffer.hpp"
#include "observers/recording.hpp"
#include "runtime/dumps/short_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

class SlowLimits {
 public:
  /// Throws std::invalid_argument for an empty name or a limit that is not positive.
  explicit SlowLimits(std::vector<SlowScope> limits);

  bool empty() const noexcept { return limits_.empty(); }
  std::chrono::nanoseconds lowest() const noexcept;

  /// If a scope that has run for `time` is past its limit, says so in `reason`.
  bool explain(std::string_view name, std::chrono::nanoseconds time, bool still_open,
               Reason& reason) const noexcept;

 private:
  std::vector<SlowScope> limits_;  // Lowest first.
};

/// For one thread at a time.
class StuckScopeFinder {
 public:
  /// How often to look, and how long a scope is given to end by itself once it has been seen past
  /// its limit: the dump of a whole scope tells more.
  static constexpr std::chrono::milliseconds period{50};

  /// Whether a scope is stuck that has not been reported. Throws std::bad_alloc.
  bool find(const recording::Recording& recording, const SlowLimits& limits, bool at_once,
            Reason& reason);

  /// A dump will show all that the last find() saw.
  void mark_reported() noexcept;

 private:
  struct Sighting {
    std::chrono::nanoseconds first{};
    bool reported = false;
  };
  using Key = std::tuple<const recording::Lane*, std::uint64_t, std::uint64_t, std::uint32_t>;

  std::map<Key, Sighting> overdue_;
  recording::PageBuffer open_;
};

/// The time that `ticks` of a recording's clock stand for.
inline std::chrono::nanoseconds time_of(const platform::Clock& clock,
                                        std::uint64_t ticks) noexcept {
  const double time = static_cast<double>(ticks) * clock.period();
  return std::chrono::nanoseconds(static_cast<std::int64_t>(time < 9e18 ? time : 9e18));
}

}  // namespace dumps
RECFN_NAMESPACE_END
