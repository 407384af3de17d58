// Compiler attributes and the ABI namespace, shared by every C++ header.
#pragma once

#include <recfn/abi.h>
#include <recfn/version.hpp>

// Every C++ name lives in an inline namespace that changes when a shared layout does, so that code
// built against one layout fails to link with another. Guards need only the C names, which stay.
#define RECFN_NAMESPACE_BEGIN \
  namespace recfn {           \
  inline namespace v2 {
#define RECFN_NAMESPACE_END \
  }                         \
  }

#define RECFN_DETAIL_INLINE inline __attribute__((always_inline))
#define RECFN_DETAIL_NOINLINE __attribute__((noinline))
#define RECFN_DETAIL_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define RECFN_DETAIL_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
