#include "platform/clock.hpp"

#include "base/errno_keeper.hpp"
#include "base/windows/api.hpp"
#include "platform/windows/file_time.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// The cycles are those of the CPU's counter. The times advance only in steps of some 16 ms.
template <class GetCycles, class GetTimes>
std::chrono::nanoseconds cpu_time_of(HANDLE owner, GetCycles get_cycles,
                                     GetTimes get_times) noexcept {
  const base::ErrnoKeeper keeper;
  if (ULONG64 cycles = 0; counter_period() > 0 && get_cycles(owner, &cycles) && cycles != 0)
    return std::chrono::nanoseconds(
        static_cast<std::int64_t>(static_cast<double>(cycles) * counter_period()));
  FILETIME unused{};
  FILETIME in_kernel{};
  FILETIME in_program{};
  get_times(owner, &unused, &unused, &in_kernel, &in_program);
  return duration_of(in_kernel) + duration_of(in_program);
}

}  // namespace

std::chrono::nanoseconds monotonic_time() noexcept {
  LARGE_INTEGER ticks;
  LARGE_INTEGER rate;
  ::QueryPerformanceCounter(&ticks);
  ::QueryPerformanceFrequency(&rate);
  return std::chrono::seconds(ticks.QuadPart / rate.QuadPart) +
         std::chrono::nanoseconds(ticks.QuadPart % rate.QuadPart * 1'000'000'000 / rate.QuadPart);
}

std::chrono::nanoseconds wall_time() noexcept {
  FILETIME now;
  ::GetSystemTimePreciseAsFileTime(&now);
  return since_unix_epoch(now);
}

std::chrono::nanoseconds thread_cpu_time() noexcept {
  return cpu_time_of(::GetCurrentThread(), &::QueryThreadCycleTime, &::GetThreadTimes);
}

std::chrono::nanoseconds process_cpu_time() noexcept {
  return cpu_time_of(::GetCurrentProcess(), &::QueryProcessCycleTime, &::GetProcessTimes);
}

}  // namespace platform
RECFN_NAMESPACE_END
