// Anyone may fill in a Trace, so its readers take every field through these functions, which
// apply the rules stated in trace.hpp.
#pragma once

#include <recfn/trace.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

RECFN_NAMESPACE_BEGIN
namespace model {

/// 73 years: an origin, a begin and a duration can be added without overflow.
inline constexpr std::int64_t longest_time = std::int64_t{1} << 61;

inline constexpr const char* unknown_name = "(unknown)";

inline std::int64_t checked_time(std::chrono::nanoseconds time) {
  return std::clamp<std::int64_t>(time.count(), 0, longest_time);
}

inline double checked_weight(float weight) {
  return weight > 0 && weight <= std::numeric_limits<float>::max() ? weight : 1.0;
}

/// An index in [0, sites.size()], where the last stands for the unknown site.
inline std::size_t site_slot(const Trace& trace, std::uint32_t site) {
  return std::min<std::size_t>(site, trace.sites.size());
}

/// Likewise for threads.
inline std::size_t thread_slot(const Trace& trace, std::uint32_t thread) {
  return std::min<std::size_t>(thread, trace.threads.size());
}

/// An index of `processes`, or 0 if that is empty. An unknown process counts as the first.
inline std::uint32_t process_of(const Trace& trace, const Trace::Thread& thread) {
  return thread.process < trace.processes.size() ? thread.process : 0;
}

inline const Trace::Site& site_at(const Trace& trace, std::size_t site) {
  // Never destroyed, as traces are saved at exit.
  static const auto* const unknown = new Trace::Site{unknown_name};
  return site < trace.sites.size() ? trace.sites[site] : *unknown;
}

/// Null if the event has none.
inline const Trace::Arguments* arguments_at(const Trace& trace, std::uint32_t index) {
  return index < trace.arguments.size() ? &trace.arguments[index] : nullptr;
}

/// Rounds a weighted sum to the nearest count, saturating. NaN gives 0.
inline std::int64_t rounded(double sum) {
  if (!(sum > 0)) return 0;
  return sum < 0x1p63 ? std::llround(sum) : std::numeric_limits<std::int64_t>::max();
}

inline std::chrono::nanoseconds rounded_time(double sum) {
  return std::chrono::nanoseconds(rounded(sum));
}

}  // namespace model
RECFN_NAMESPACE_END
