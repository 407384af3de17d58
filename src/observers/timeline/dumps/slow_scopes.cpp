#include "observers/timeline/dumps/slow_scopes.hpp"

#include <recfn/site.hpp>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/utf8.hpp"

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

std::chrono::nanoseconds SlowLimits::limit_of(const base::SiteName& name) const noexcept {
  for (const SlowScope& scope : limits_) {
    if (name.matches(scope.name)) return scope.limit;
  }
  return std::chrono::nanoseconds::max();
}

bool SlowLimits::explain(const base::SiteName& name, std::chrono::nanoseconds time, bool still_open,
                         Reason& reason) const noexcept {
  const std::chrono::nanoseconds limit = limit_of(name);
  if (time <= limit) return false;
  reason.clear();
  reason << (still_open ? "stuck scope: " : "slow scope: ")
         << base::cut_text(name.is_lambda() ? "lambda" : name.name, 255);
  if (name.is_lambda())
    reason << " at " << base::file_name_of(name.file) << ":" << std::uint64_t{name.line};
  reason << (still_open ? " open for " : " took ") << time << " (limit " << limit << ")";
  return true;
}

bool StuckScopeFinder::find(const timeline::TimelineObserver& recording, const SlowLimits& limits,
                            bool at_once, Reason& reason) {
  const std::chrono::nanoseconds now = platform::monotonic_time();
  std::map<Key, Sighting> overdue;
  std::int64_t longest = 0;
  // A clock of the user's may leap ahead.
  least_time_left_ = recording.settings().clock == nullptr ? limits.lowest() : period;
  recording.for_each_thread_log([&](const timeline::ThreadLog& thread_log) {
    // Read first, so that a scope which ends meanwhile is not taken for older than it got.
    const std::uint64_t ticks = recording.clock().ticks();
    open_.truncate(0);
    if (!thread_log.identity().exited) thread_log.copy_open_scopes(open_);
    thread_log.pending_starts().copy_open(timeline::EventType::async, open_);
    timeline::for_each_record(open_, [&](const timeline::Event& scope) {
      const std::int64_t age = timeline::ticks_between(scope.begin, ticks);
      if (age <= 0) return;
      const auto time = time_of(recording.clock(), static_cast<std::uint64_t>(age));
      const base::SiteName name = name_of_call(scope.site, scope.name());
      Reason why;
      if (!limits.explain(name, time, true, why)) {
        least_time_left_ = std::min(least_time_left_, limits.limit_of(name) - time);
        return;
      }
      const Key key{&thread_log, scope.begin, scope.id, scope.site};
      const auto known = overdue_.find(key);
      const Sighting sighting = overdue[key] =
          known != overdue_.end() ? known->second : Sighting{now};
      if (!sighting.reported) least_time_left_ = {};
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
