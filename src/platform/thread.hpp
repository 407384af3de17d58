// The calling thread, as the OS sees it. All of these keep errno, and none is a cancellation point.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/system.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Differs between live threads, and is an address.
#if defined(RECFN_DETAIL_GNU) && defined(RECFN_ON_LINUX) && \
    (defined(__x86_64__) || defined(__aarch64__))
#define RECFN_TOKEN_IS_THREAD_POINTER 1
RECFN_DETAIL_INLINE std::uintptr_t thread_token() noexcept {
  std::uintptr_t token;
  // Volatile, because a coroutine or a fibre may change thread in the middle of a function.
#ifdef __x86_64__
  asm volatile("mov %%fs:0, %0" : "=r"(token));
#else
  asm volatile("mrs %0, tpidr_el0" : "=r"(token));
#endif
  return token;
}
#elif defined(RECFN_DETAIL_GNU) && defined(RECFN_ON_WINDOWS) && defined(__x86_64__)
#define RECFN_TOKEN_IS_THREAD_BLOCK 1
RECFN_DETAIL_INLINE std::uintptr_t thread_token() noexcept {
  std::uintptr_t token;
  asm volatile("mov %%gs:0x30, %0" : "=r"(token));
  return token;
}
#else
std::uintptr_t thread_token() noexcept;
#endif

/// The id that debuggers and `top` show; on other POSIX systems, one that the library gives out.
std::uint32_t thread_id() noexcept;

inline constexpr std::size_t os_thread_name_bytes = 16;

/// Writes the calling thread's name, terminated, into os_thread_name_bytes.
void read_own_thread_name(char* name) noexcept;
void set_own_thread_name(const char* name) noexcept;
/// Of a live thread of this process; empty where the system cannot tell. Async-signal-safe.
std::string_view read_thread_name(std::uint32_t thread_id, char (&buffer)[16]) noexcept;

/// Has the OS call a function when a thread exits, after its thread_local destructors.
class ThreadExitHook {
 public:
  bool create(void (*function)(void*)) noexcept;
  /// For the calling thread. The function may arm the hook again.
  bool arm(void* argument) const noexcept;

 private:
  std::uintptr_t key_ = 0;
};

void sleep_for(std::chrono::nanoseconds time) noexcept;
void yield() noexcept;

/// Waits a little longer on each call: it spins, then yields, then sleeps.
class Backoff {
 public:
  void wait() noexcept {
    constexpr unsigned spins = 200;
    constexpr unsigned yields = 2;
    if (++rounds_ <= spins) return;
    if (rounds_ <= spins + yields) return yield();
    const unsigned time = 20 * (rounds_ - spins - yields);
    sleep_for(std::chrono::microseconds(time < 1000 ? time : 1000));
  }

 private:
  unsigned rounds_ = 0;
};

}  // namespace platform
RECFN_NAMESPACE_END
