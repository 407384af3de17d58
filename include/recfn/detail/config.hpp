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

#define RECFN_DETAIL_INLINE inline RECFN_DETAIL_ATTRIBUTE(always_inline)
#define RECFN_DETAIL_NOINLINE RECFN_DETAIL_ATTRIBUTE(noinline)
#define RECFN_DETAIL_LIKELY(condition) RECFN_DETAIL_EXPECT(static_cast<bool>(condition), 1)
#define RECFN_DETAIL_UNLIKELY(condition) RECFN_DETAIL_EXPECT(static_cast<bool>(condition), 0)

#ifdef RECFN_DETAIL_GNU
#define RECFN_DETAIL_MEMCPY __builtin_memcpy
// std::bit_cast is C++20, and g++ has its builtin only from version 11.
#if __has_builtin(__builtin_bit_cast)
#define RECFN_DETAIL_BIT_CAST(To, ...) __builtin_bit_cast(To, __VA_ARGS__)
#endif
#else
#include <cstring>
#define RECFN_DETAIL_MEMCPY std::memcpy
#endif

#ifndef RECFN_DETAIL_BIT_CAST
#define RECFN_DETAIL_BIT_CAST(To, ...) ::recfn::detail::copy_bits<To>(__VA_ARGS__)

RECFN_NAMESPACE_BEGIN
namespace detail {

template <class To, class From>
RECFN_DETAIL_INLINE To copy_bits(const From& from) noexcept {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  RECFN_DETAIL_MEMCPY(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

}  // namespace detail
RECFN_NAMESPACE_END
#endif
