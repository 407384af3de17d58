// Adds to histogram buckets one call late.
//
// A bucket's address depends on a reading of the clock, which is slow to arrive. Where speculative
// store bypass is disabled, as on many virtual machines, no load may pass a store whose address is
// unknown, so storing to the bucket at once would stall the caller. The new count waits at a fixed
// address instead, where readers find it too.
#pragma once

#include <atomic>
#include <cstdint>

#include "observers/statistics/storage.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

/// The count that one bucket has, or is about to get.
struct LatestCount {
  const Cell<double>* bucket = nullptr;
  double count = 0;

  /// Counts only grow, so the greater is the later.
  double count_in(const Cell<double>& cell) const noexcept {
    const double stored = cell.get();
    return &cell == bucket && count > stored ? count : stored;
  }
};

/// All additions to a set of buckets must go through the same LateSum, on one thread.
class LateSum {
 public:
  RECFN_DETAIL_INLINE void add(Cell<double>& bucket, double weight) noexcept {
    bucket_.load(std::memory_order_relaxed)->set(count_.load(std::memory_order_relaxed));
    const double count = bucket.get() + weight;
    const std::uint64_t version = version_.load(std::memory_order_relaxed);
    // These pair with the loads in latest().
    version_.store(version + 1, std::memory_order_release);
    bucket_.store(&bucket, std::memory_order_release);
    count_.store(count, std::memory_order_release);
    version_.store(version + 2, std::memory_order_release);
  }

  /// On any thread, before it reads the buckets. It need not try again if the writer has moved on,
  /// since the count has then been stored.
  LatestCount latest() const noexcept {
    const std::uint64_t version = version_.load(std::memory_order_acquire);
    const LatestCount seen{bucket_.load(std::memory_order_acquire),
                           count_.load(std::memory_order_acquire)};
    const bool whole = version % 2 == 0 && version == version_.load(std::memory_order_acquire);
    return whole ? seen : LatestCount();
  }

 private:
  Cell<double> no_bucket_;
  std::atomic<Cell<double>*> bucket_{&no_bucket_};
  std::atomic<double> count_{0};
  std::atomic<std::uint64_t> version_{0};
};

}  // namespace stats
RECFN_NAMESPACE_END
