// Reads a recording into a Trace. Its threads may go on meanwhile.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/trace.hpp>

#include <chrono>
#include <deque>
#include <vector>

#include "observers/lane_copy.hpp"
#include "observers/recording.hpp"

RECFN_NAMESPACE_BEGIN
namespace recording {

/// The quick half of reading: fixes which events the trace will hold. The recording must outlive
/// it.
class Reading {
 public:
  /// `held` is an earlier copy of one lane, to use in place of what that lane has now; it is
  /// borrowed. Throws std::bad_alloc.
  explicit Reading(const Recording& recording, LaneCopy* held = nullptr);

  Trace to_trace();

 private:
  const Recording& recording_;
  LaneCopy* held_;
  PageBuffer open_async_;
  std::deque<LaneCopy> fresh_;
  std::vector<LaneCopy*> copies_;
  platform::ClockPoint now_;
  std::chrono::nanoseconds wall_now_{};
};

}  // namespace recording
RECFN_NAMESPACE_END
