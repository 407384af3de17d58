// The calling thread, as the OS sees it. All of these keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Differs between live threads, is never 0, and takes one instruction.
RECFN_DETAIL_INLINE std::uintptr_t thread_token() noexcept {
  std::uintptr_t token;
  // Volatile, because a coroutine or a fibre may change thread in the middle of a function.
#if defined(__x86_64__)
  asm volatile("mov %%fs:0, %0" : "=r"(token));
#elif defined(__aarch64__)
  asm volatile("mrs %0, tpidr_el0" : "=r"(token));
#else
  token = reinterpret_cast<std::uintptr_t>(__builtin_thread_pointer());
#endif
  return token;
}

/// The id that debuggers and `top` show.
std::uint32_t thread_id() noexcept;

inline constexpr std::size_t os_thread_name_bytes = 16;

/// Writes the calling thread's name, terminated, into os_thread_name_bytes.
void read_own_thread_name(char* name) noexcept;

/// Has the OS call a function when a thread exits, after its thread_local destructors.
class ThreadExitHook {
 public:
  bool create(void (*function)(void*)) noexcept;
  /// For the calling thread. The function may arm the hook again.
  bool arm(void* argument) const noexcept;

 private:
  unsigned key_ = 0;
};

void sleep_for(std::chrono::nanoseconds time) noexcept;

/// Waits a little longer on each call: it spins, then yields, then sleeps.
class Backoff {
 public:
  void wait() noexcept;

 private:
  unsigned rounds_ = 0;
};

}  // namespace platform
RECFN_NAMESPACE_END
