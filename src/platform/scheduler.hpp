// What the OS's scheduler tells about the calling thread. All of these keep errno, take no lock and
// do not use the heap, except for the first call of scheduler_abilities().
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <optional>

RECFN_NAMESPACE_BEGIN
namespace platform {

struct SchedulerAbilities {
  /// thread_switches() and thread_queue_time() mean something.
  bool tells_why = false;
  /// watch_for_switch() and may_have_switched() may be called.
  bool flags_switches = false;
};

/// The first call tries them out, which takes a few sleeps of under 0.1 ms.
SchedulerAbilities scheduler_abilities() noexcept;

/// How often the thread has left its CPU.
struct ThreadSwitches {
  std::uint64_t voluntary = 0;
  std::uint64_t involuntary = 0;
};

/// A system call.
ThreadSwitches thread_switches() noexcept;

/// How long the thread has been ready to run but without a CPU. Three system calls.
std::optional<std::chrono::nanoseconds> thread_queue_time() noexcept;

/// may_have_switched() is false only if the thread has stayed on its CPU since watch_for_switch().
/// Neither is a system call.
void watch_for_switch() noexcept;
bool may_have_switched() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
