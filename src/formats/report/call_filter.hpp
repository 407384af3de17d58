// Chooses the calls that the report's timeline shows one by one.
#pragma once

#include <recfn/trace.hpp>

#include <array>
#include <vector>

#include "formats/report/row_index.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

/// Keeps the longest calls of the run, and the slowest calls of each listed row however short.
class CallFilter {
 public:
  static constexpr std::size_t longest_calls = 50000;
  static constexpr std::size_t slowest_of_a_row = 5;

  CallFilter(const Trace& trace, const RowIndex& rows);

  /// Every call that took this long is kept. 0 if the whole trace fits.
  std::int64_t threshold() const { return threshold_; }

  /// Ask once for each call: of a row's equally slow calls, only the first few are kept.
  bool keeps(std::uint32_t row, std::int64_t duration) {
    return duration >= threshold_ ||
           (row < slowest_.size() && duration >= slowest_[row].back() && claim(row, duration));
  }

 private:
  bool claim(std::uint32_t row, std::int64_t duration);

  std::int64_t threshold_ = 0;
  /// By row, the durations that are still to be kept, longest first.
  std::vector<std::array<std::int64_t, slowest_of_a_row>> slowest_;
};

}  // namespace formats::report
RECFN_NAMESPACE_END
