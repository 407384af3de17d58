// Compiler attributes and the ABI namespace, shared by every header.
#pragma once

#include <recfn/version.hpp>

// Every name lives in an inline namespace that changes with the SOVERSION, so that code built
// against one ABI fails to link with another.
#define RECFN_NAMESPACE_BEGIN \
  namespace recfn {           \
  inline namespace v1 {
#define RECFN_NAMESPACE_END \
  }                         \
  }

#define RECFN_API __attribute__((visibility("default")))
#define RECFN_DETAIL_INLINE inline __attribute__((always_inline))
#define RECFN_DETAIL_NOINLINE __attribute__((noinline))
#define RECFN_DETAIL_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define RECFN_DETAIL_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)

// For functions that guards call: going through the GOT saves a jump, and keeps the lazy binder
// out of signal handlers.
#if __has_attribute(noplt)
#define RECFN_DETAIL_HOT_API RECFN_API __attribute__((noplt))
#else
#define RECFN_DETAIL_HOT_API RECFN_API
#endif
