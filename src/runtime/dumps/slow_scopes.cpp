#include "runtime/dumps/slow_scopes.hpp"

#include <recfn/site.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

SlowLimits::SlowLimits(std::vector<SlowScope> limits) : limits_(std::move(limits)) {
  for (const SlowScope& scope : limits_) {
    if (scope.name.empty() || scope.limit.count() <= 0) {
      throw std::invalid_argument("recfn: the slow scope \"" + scope.name +
                                  "\" needs a name and a positive limit");
    }
  }
  std::sort(limits_.begin(), limits_.end(),
            [](const SlowScope& a, const SlowScope& b) { return a.limit < b.limit; });
}

std::chrono::nanoseconds SlowLimits::lowest() const noexcept {
  return empty() ? std::chrono::nanoseconds::max() : limits_.front().limit;
}

bool SlowLimits::explain(std::string_view name, std::chrono::nanoseconds time, bool still_open,
                         Reason& reason) const noexcept {
  for (const SlowScope& scope : limits_) {
    if (time <= scope.limit) break;
    if (!detail::matches(scope.name, name)) continue;
    reason.clear();
    reason << (still_open ? "stuck scope: " : "slow scope: ") << detail::cut_text(name, 255)
           << (still_open ? " open for " : " took ") << time << " (limit " << scope.limit << ")";
    return true;
  }
  return false;
}

bool StuckScopeFinder::find(const recording::Recording& recording, const SlowLimits& limits,
                            bool at_once, Reason& reason) {
  const std::chrono::nanoseconds now = platform::monotonic_time();
  std::map<Key, Sighting> overdue;
  std::int64_t longest = 0;
  recording.for_each_lane([&](const recording::Lane& lane) {
    // Read first, so that a scope which ends meanwhile is not taken for older than it got.
    const std::uint64_t ticks = recording.clock().ticks();
    open_.truncate(0);
    if (!lane.identity().exited) lane.copy_open_scopes(open_);
    lane.notes().copy_open(recording::EventType::async, open_);
    recording::for_each_record(open_, [&](const recording::Event& scope) {
      const std::int64_t age = recording::ticks_between(scope.begin, ticks);
      if (age <= 0) return;
      const auto time = time_of(recording.clock(), static_cast<std::uint64_t>(age));
      Reason why;
      if (!limits.explain(scope.name(), time, true, why)) return;
      const Key key{&lane, scope.begin, scope.id, scope.site};
      const auto known = overdue_.find(key);
      const Sighting sighting = overdue[key] =
          known != overdue_.end() ? known->second : Sighting{now};
      if (sighting.reported || age <= longest || (!at_once && now - sighting.first < period))
        return;
      longest = age;
      reason = why;
    });
  });
  overdue_ = std::move(overdue);
  return longest != 0;
}

void StuckScopeFinder::mark_reported() noexcept {
  for (auto& entry : overdue_) entry.second.reported = true;
}

}  // namespace dumps
RECFN_NAMESPACE_END
