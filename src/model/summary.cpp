// The figures that a Summary derives from its fields.
#include <recfn/summary.hpp>

#include <algorithm>
#include <tuple>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN

std::chrono::nanoseconds ScopeStats::mean() const noexcept {
  if (calls == 0) return {};
  return model::rounded_time(static_cast<double>(sum.count()) / static_cast<double>(calls));
}

std::chrono::nanoseconds ScopeStats::quantile(double q) const {
  const std::chrono::nanoseconds middle = histogram.quantile(q);
  if (q == 0) return min;
  if (q == 1) return max;
  return std::max(min, std::min(middle, max));
}

const ScopeStats* Summary::find(std::string_view name) const noexcept {
  for (const ScopeStats& row : rows) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

void Summary::sort() {
  std::sort(rows.begin(), rows.end(), [](const ScopeStats& a, const ScopeStats& b) {
    return std::tie(b.total, a.name, a.thread, a.inputs, a.async, a.overflow) <
           std::tie(a.total, b.name, b.thread, b.inputs, b.async, b.overflow);
  });
}

RECFN_NAMESPACE_END
