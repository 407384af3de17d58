#include "formats/report/call_filter.hpp"

#include <recfn/histogram.hpp>

#include <algorithm>
#include <functional>

RECFN_NAMESPACE_BEGIN
namespace formats::report {

CallFilter::CallFilter(const Trace& trace, const RowIndex& rows) {
  if (trace.size() <= longest_calls) return;

  slowest_.resize(rows.listed());
  std::vector<std::size_t> counts(Histogram::bucket_of(model::longest_time) + 1);
  const auto count = [&](const auto& scope, bool async) {
    const std::int64_t duration = model::checked_time(scope.duration);
    ++counts[Histogram::bucket_of(static_cast<std::uint64_t>(duration))];
    const std::uint32_t row = rows.row_of(scope.site, async);
    if (row >= slowest_.size() || duration <= slowest_[row].back()) return;
    slowest_[row].back() = duration;
    std::sort(slowest_[row].begin(), slowest_[row].end(), std::greater<>());
  };
  for (const Trace::Thread& thread : trace.threads) {
    for (const Trace::Scope& scope : thread.scopes) count(scope, false);
  }
  for (const Trace::AsyncScope& scope : trace.async_scopes) count(scope, true);

  // Not all calls fit, so this stops before the first bucket.
  auto bucket = static_cast<std::uint32_t>(counts.size());
  for (std::size_t kept = 0; kept + counts[bucket - 1] <= longest_calls;) kept += counts[--bucket];
  threshold_ = static_cast<std::int64_t>(Histogram::lowest_in(bucket));
}

bool CallFilter::claim(std::uint32_t row, std::int64_t duration) {
  auto& slowest = slowest_[row];
  for (std::int64_t& wanted : slowest) {
    if (wanted != duration) continue;
    wanted = model::longest_time + 1;  // which no call has
    std::sort(slowest.begin(), slowest.end(), std::greater<>());
    return true;
  }
  return false;
}

}  // namespace formats::report
RECFN_NAMESPACE_END
