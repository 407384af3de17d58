// What the OS's scheduler tells about the calling thread. It keeps errno, takes no lock, opens no
// file and does not use the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// How often the thread has left its CPU.
struct ThreadSwitches {
  std::uint64_t voluntary = 0;
  std::uint64_t involuntary = 0;
};

/// A system call. Always 0 on a system that does not count them.
ThreadSwitches thread_switches() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
