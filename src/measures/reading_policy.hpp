// Decides when a thread's CPU clock is worth its system call. It is pure, and its times are ticks.
//
// A thread cannot have left its CPU in a short gap between two events. After a long gap, a reading
// is a small share. In between, readings are put off until they are a small share too, unless the
// thread has lately been seen to block in such gaps.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace measures {

struct Gaps {
  /// An event that comes less than this after a look needs none.
  std::uint64_t step = 0;
  /// Many times what a reading takes.
  std::uint64_t long_gap = 0;
};

class ReadingPolicy {
 public:
  /// Short gaps add up to errors between the clocks, which no one scope should get.
  static constexpr std::uint64_t most_steps_unread = 250;
  /// So many gaps are read after one in which the thread blocked briefly.
  static constexpr std::uint32_t eager_readings = 64;

  /// Whether to read the clock now.
  bool look(std::uint64_t now, const Gaps& gaps) noexcept {
    // The last event was up to a step after the last look.
    const std::uint64_t gap = now - last_look_;
    const std::uint64_t unread = now - last_reading_;
    last_look_ = now;
    after_long_gap_ = gap >= gaps.long_gap;
    if (gap < 2 * gaps.step) return unread >= most_steps_unread * gaps.step;
    if (eager_ != 0) return --eager_, true;
    // One in 64 at random, which finds brief waits even if a long gap follows each.
    return unread >= gaps.long_gap || now * 0x9E3779B97F4A7C15 >> 58 == 0;
  }

  /// `now` may be later than that of the look.
  void note_reading(std::uint64_t now, bool has_blocked) noexcept {
    last_look_ = last_reading_ = now;
    if (has_blocked && !after_long_gap_) eager_ = eager_readings;
  }

 private:
  std::uint64_t last_look_ = 0;
  std::uint64_t last_reading_ = 0;
  std::uint32_t eager_ = 0;
  bool after_long_gap_ = false;
};

}  // namespace measures
RECFN_NAMESPACE_END
