// Tells which scopes have run past their limits, and finds those that are still open.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/flight_recorder.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/site_name.hpp"
#include "observers/timeline/dumps/short_text.hpp"
#include "observers/timeline/page_buffer.hpp"
#include "observers/timeline/timeline_observer.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

/// `name` is the call's own, which differs from its site's if that is dynamic.
inline base::SiteName name_of_call(std::uint32_t site_id, std::string_view name) noexcept {
  base::SiteName whole = base::SiteName::of(site_info(site_id));
  whole.name = name;
  return whole;
}

class SlowLimits {
 public:
  /// Throws std::invalid_argument for an empty name or a limit that is not positive.
  explicit SlowLimits(std::vector<SlowScope> limits);

  bool empty() const noexcept { return limits_.empty(); }
  std::chrono::nanoseconds lowest() const noexcept;

  /// The lowest limit for a name, or the greatest time if there is none.
  std::chrono::nanoseconds limit_of(const base::SiteName& name) const noexcept;

  /// If a scope that has run for `time` is past its limit, says so in `reason`.
  bool explain(const base::SiteName& name, std::chrono::nanoseconds time, bool still_open,
               Reason& reason) const noexcept;

 private:
  std::vector<SlowScope> limits_;  // Lowest first.
};

/// For one thread at a time.
class StuckScopeFinder {
 public:
  /// How long a scope is given to end by itself once it has been seen past its limit: the dump of a
  /// whole scope tells more. Also the least time between two looks.
  static constexpr std::chrono::milliseconds period{50};

  /// Whether a scope is stuck that has not been reported. Throws std::bad_alloc.
  bool find(const timeline::TimelineObserver& recording, const SlowLimits& limits, bool at_once,
            Reason& reason);

  /// After find(). No scope passes its limit any sooner, so an idle host is seldom looked at.
  std::chrono::nanoseconds time_until_next_look() const noexcept {
    return std::max<std::chrono::nanoseconds>(least_time_left_, period);
  }

  /// A dump will show all that the last find() saw.
  void mark_reported() noexcept;

 private:
  struct Sighting {
    std::chrono::nanoseconds first{};
    bool reported = false;
  };
  using Key = std::tuple<const timeline::ThreadLog*, std::uint64_t, std::uint64_t, std::uint32_t>;

  std::map<Key, Sighting> overdue_;
  std::chrono::nanoseconds least_time_left_{};
  timeline::PageBuffer open_;
};

/// The time that `ticks` of a recording's clock stand for.
inline std::chrono::nanoseconds time_of(const platform::Clock& clock,
                                        std::uint64_t ticks) noexcept {
  const double time = static_cast<double>(ticks) * clock.period();
  return std::chrono::nanoseconds(static_cast<std::int64_t>(time < 9e18 ? time : 9e18));
}

}  // namespace dumps
RECFN_NAMESPACE_END
