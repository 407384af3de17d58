// Thread-local variables that a guard may use. They start as zero, and have no destructor.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>
#include <cstdint>

#include "platform/thread.hpp"

#if defined(RECFN_TOKEN_IS_THREAD_BLOCK) && !defined(__clang__)
// MinGW's own thread_local allocates, and takes two calls and a lock to reach. But Windows gives
// each thread a copy of a module's .tls section, as it does for other compilers.
#define RECFN_OWN_TLS_SECTION 1
#define RECFN_THREAD_LOCAL __attribute__((section(".tls$RECFN")))
extern "C" {
extern unsigned long _tls_index;
extern char _tls_start;
}
#elif defined(RECFN_DETAIL_GNU)
#define RECFN_THREAD_LOCAL __thread
#else
#define RECFN_THREAD_LOCAL thread_local
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {

/// The only way to reach a variable that is declared RECFN_THREAD_LOCAL.
template <class T>
RECFN_DETAIL_INLINE T& own_copy(T& variable) noexcept {
#ifdef RECFN_OWN_TLS_SECTION
  const std::uintptr_t* copies;
  asm volatile("mov %%gs:0x58, %0" : "=r"(copies));
  std::uintptr_t offset =
      reinterpret_cast<std::uintptr_t>(&variable) - reinterpret_cast<std::uintptr_t>(&_tls_start);
  asm("" : "+r"(offset));  // Or the compiler takes the result for a pointer to the variable.
  return *reinterpret_cast<T*>(copies[_tls_index] + offset);
#else
  return variable;
#endif
}

}  // namespace platform
RECFN_NAMESPACE_END
