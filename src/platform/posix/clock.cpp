#include "platform/clock.hpp"

#include <ctime>

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::chrono::nanoseconds read_os_clock(clockid_t clock) noexcept {
  timespec now{};
  ::clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

std::chrono::nanoseconds monotonic_time() noexcept { return read_os_clock(CLOCK_MONOTONIC); }

std::chrono::nanoseconds wall_time() noexcept { return read_os_clock(CLOCK_REALTIME); }

std::chrono::nanoseconds thread_cpu_time() noexcept {
  return read_os_clock(CLOCK_THREAD_CPUTIME_ID);
}

std::chrono::nanoseconds process_cpu_time() noexcept {
  return read_os_clock(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace platform
RECFN_NAMESPACE_END
