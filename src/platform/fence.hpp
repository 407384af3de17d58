// An asymmetric fence: the frequent side needs only a compiler barrier, because the rare side makes
// every thread of the process run a full one.
#pragma once

#include <recfn/detail/config.hpp>

#if defined(__SANITIZE_THREAD__)
#define RECFN_UNDER_TSAN 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define RECFN_UNDER_TSAN 1
#endif
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Keeps a following read of the CPU's counter from overtaking work that is still under way.
RECFN_DETAIL_INLINE void finish_earlier_instructions() noexcept {
#if defined(RECFN_DETAIL_GNU) && defined(__x86_64__)
  asm volatile("lfence" ::: "memory");
#elif defined(RECFN_DETAIL_GNU) && defined(__aarch64__)
  asm volatile("isb" ::: "memory");
#endif
}

/// ThreadSanitizer understands neither this fence nor standalone ones.
#ifdef RECFN_UNDER_TSAN
inline constexpr bool under_tsan = true;
#else
inline constexpr bool under_tsan = false;
#endif

/// Whether fence_all_threads() can work in this process. Call it once, and again after a fork.
bool enable_fence_all_threads() noexcept;

/// False if the OS refused, as when a sandbox was tightened since.
bool fence_all_threads() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
