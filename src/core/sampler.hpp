// The arithmetic of sampling, free of threads and clocks.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace detail {

inline constexpr std::uint64_t never = UINT64_MAX;
inline constexpr double two_to_the_64 = 18446744073709551616.0;
/// Below this a sample would never come, and the arithmetic could raise floating-point traps.
inline constexpr double least_rate = 1e-30;

/// One step of a linear congruential generator. Its high bits are good, and they are all that a
/// comparison with a threshold depends on.
constexpr std::uint64_t step_random(std::uint64_t state) noexcept {
  return state * 0xD1342543DE82EF95 + 1;
}

/// A bijection that makes every bit depend on every other.
constexpr std::uint64_t scramble(std::uint64_t bits) noexcept {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

constexpr std::uint64_t draw(std::uint64_t& state) noexcept {
  state = step_random(state);
  return scramble(state);
}

/// A rate as a bound on a uniform 64-bit draw. The lowest values are left free for other meanings.
struct Threshold {
  static constexpr std::uint64_t unknown = 0;
  static constexpr std::uint64_t filtered = 1;
  static constexpr std::uint64_t zero = 2;
  static constexpr std::uint64_t always = UINT64_MAX;

  static std::uint64_t of(double rate) noexcept {
    return rate >= 1 ? always : std::max(zero, static_cast<std::uint64_t>(rate * two_to_the_64));
  }

  static constexpr bool passes(std::uint64_t threshold, std::uint64_t drawn) noexcept {
    return threshold == always || (threshold > zero && drawn < threshold);
  }

  /// Of a threshold that a draw has passed.
  static double weight(std::uint64_t threshold) noexcept {
    return threshold == always ? 1 : two_to_the_64 / static_cast<double>(threshold);
  }
};

/// Draws how many calls to skip before the next sample. The distribution is geometric, so it has no
/// memory: a countdown may be thrown away and drawn again at any time without bias.
class SkipDistribution {
 public:
  constexpr SkipDistribution() noexcept = default;

  explicit SkipDistribution(double rate) noexcept
      : scale_(rate >= 1 ? 0 : (rate < least_rate ? none : -1 / std::log1p(-rate))) {}

  std::uint64_t operator()(std::uint64_t& random) const noexcept {
    if (scale_ == 0) return 0;
    if (scale_ == none) return never;
    const double uniform = (static_cast<double>(draw(random)) + 0.5) / two_to_the_64;
    const double skip = -std::log1p(-std::min(uniform, 1 - 0x1p-53)) * scale_;
    return skip < two_to_the_64 ? static_cast<std::uint64_t>(skip) : never;
  }

 private:
  static constexpr double none = -1;

  double scale_ = 0;
};

}  // namespace detail
RECFN_NAMESPACE_END
