// What the OS's scheduler tells about the calling thread. All of these keep errno, take no lock and
// do not use the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <optional>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// How often the thread has left its CPU.
struct ThreadSwitches {
  std::uint64_t voluntary = 0;
  std::uint64_t involuntary = 0;
};

/// A system call. Always 0 on a system that does not count them.
ThreadSwitches thread_switches() noexcept;

/// How long the thread has been ready to run but without a CPU. Three system calls.
std::optional<std::chrono::nanoseconds> thread_queue_time() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
