// The histogram keeps only the buckets in use, so that a summary of many rare names stays small.
#include <recfn/histogram.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/share.hpp"

RECFN_NAMESPACE_BEGIN

void Histogram::add(std::chrono::nanoseconds value, double weight) {
  if (!(weight > 0) || std::isinf(weight)) return;
  const std::uint32_t index =
      bucket_of(static_cast<std::uint64_t>(std::max<std::int64_t>(value.count(), 0)));
  if (buckets_.empty() || buckets_.back().index < index) {
    buckets_.push_back({index, weight});
    return;
  }
  const auto at = std::partition_point(buckets_.begin(), buckets_.end(),
                                       [&](const Bucket& bucket) { return bucket.index < index; });
  if (at->index == index) {
    at->count += weight;
  } else {
    buckets_.insert(at, {index, weight});
  }
}

void Histogram::merge(const Histogram& other) {
  std::vector<Bucket> merged;
  merged.reserve(buckets_.size() + other.buckets_.size());
  auto mine = buckets_.cbegin();
  for (Bucket bucket : other.buckets_) {
    while (mine != buckets_.cend() && mine->index < bucket.index) merged.push_back(*mine++);
    if (mine != buckets_.cend() && mine->index == bucket.index) bucket.count += mine++->count;
    merged.push_back(bucket);
  }
  merged.insert(merged.end(), mine, buckets_.cend());
  buckets_ = std::move(merged);
}

double Histogram::count() const noexcept {
  double sum = 0;
  for (const Bucket& bucket : buckets_) sum += bucket.count;
  return sum;
}

std::chrono::nanoseconds Histogram::quantile(double q) const {
  base::check_share("a quantile", q);
  if (buckets_.empty()) return {};

  // 0.07 * 100 is a little over 7 in floating point, which must not move on to the eighth value.
  const double rank = q * count() * (1 - 4 * std::numeric_limits<double>::epsilon());
  auto bucket = buckets_.begin();
  for (double seen = bucket->count; seen < rank && bucket + 1 != buckets_.end();) {
    seen += (++bucket)->count;
  }
  return std::chrono::nanoseconds(static_cast<std::int64_t>(middle_of(bucket->index)));
}

RECFN_NAMESPACE_END
