// A distribution of durations that gives quantiles in little memory, and that adds up exactly.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <vector>

RECFN_NAMESPACE_BEGIN

/// Log-linear buckets: values below 256 have one each, and every later power of two is cut into
/// 128. A bucket's middle is within 0.4% of all its values. So counts may be gathered by
/// `bucket_of` in another unit, such as CPU ticks, and added here at their rescaled middles, and
/// quantiles still hold to 1% (or 1 ns). Not synchronised.
class RECFN_API Histogram {
 public:
  struct Bucket {
    std::uint32_t index = 0;
    /// The sum of the weights added; a whole number unless sampling made it an estimate.
    double count = 0;
  };

  /// `bucket_of` is always below this.
  static constexpr std::uint32_t bucket_count = 58 * 128;

  static constexpr std::uint32_t bucket_of(std::uint64_t value) noexcept {
#ifdef RECFN_DETAIL_GNU
    const auto shift = static_cast<std::uint32_t>(63 ^ __builtin_clzll(value | 128)) - 7;
#else
    std::uint32_t shift = 0;
    while (value >> shift >= 256) ++shift;
#endif
    return (shift << 7) + static_cast<std::uint32_t>(value >> shift);
  }

  /// The least, middle and greatest value of a bucket.
  static constexpr std::uint64_t lowest_in(std::uint32_t bucket) noexcept {
    return std::uint64_t{bucket - (shift_of(bucket) << 7)} << shift_of(bucket);
  }
  static constexpr std::uint64_t middle_of(std::uint32_t bucket) noexcept {
    return lowest_in(bucket) + ((std::uint64_t{1} << shift_of(bucket)) >> 1);
  }
  static constexpr std::uint64_t highest_in(std::uint32_t bucket) noexcept {
    return lowest_in(bucket) + ((std::uint64_t{1} << shift_of(bucket)) - 1);
  }

  /// Counts `value` `weight` times; fastest in ascending order. A negative value counts as 0, and
  /// a weight that is not a positive finite number adds nothing.
  void add(std::chrono::nanoseconds value, double weight = 1);

  /// Adds all of `other`'s counts.
  void merge(const Histogram& other);

  /// The sum of all weights.
  double count() const noexcept;

  /// The middle of the first bucket at which the running count reaches `q * count()`: the
  /// nearest-rank quantile. 0 if empty. Throws std::invalid_argument unless `q` is in [0, 1].
  std::chrono::nanoseconds quantile(double q) const;

  /// The buckets that hold something, in ascending order.
  const std::vector<Bucket>& buckets() const noexcept { return buckets_; }

 private:
  static constexpr std::uint32_t shift_of(std::uint32_t bucket) noexcept {
    return bucket < 256 ? 0 : (bucket >> 7) - 1;
  }

  std::vector<Bucket> buckets_;
};

RECFN_NAMESPACE_END
