// Reads a recording into a Trace. Its threads may go on meanwhile.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/trace.hpp>
#include <recfn/uncounted_allocations.hpp>

#include <chrono>
#include <deque>
#include <vector>

#include "observers/timeline/thread_log_copy.hpp"
#include "observers/timeline/timeline_observer.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

/// The quick half of reading: fixes which events the trace will hold. The recording must outlive
/// it. Make and destroy it on one thread.
class TimelineSnapshot {
 public:
  /// `held` is an earlier copy of one thread log, to use in place of what that thread log has now;
  /// it is borrowed. Of each other ring it takes the latest `most_words`. Throws std::bad_alloc.
  explicit TimelineSnapshot(const TimelineObserver& recording, ThreadLogCopy* held = nullptr,
                            std::uint64_t most_words = all_words);

  Trace to_trace();

 private:
  const UncountedAllocations not_counted_;
  const TimelineObserver& recording_;
  ThreadLogCopy* held_;
  PageBuffer open_async_;
  std::deque<ThreadLogCopy> fresh_;
  std::vector<ThreadLogCopy*> copies_;
  platform::ClockPoint now_;
  std::chrono::nanoseconds wall_now_{};
  std::chrono::nanoseconds overhead_{};
};

}  // namespace timeline
RECFN_NAMESPACE_END
