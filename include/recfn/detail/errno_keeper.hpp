// Preserves errno, and Windows' last error, across an observer's callback. The compiler removes
// this around a callback that visibly leaves them alone.
#pragma once

#include <recfn/detail/config.hpp>

#include <cerrno>

#ifdef _WIN32
// A public header must not bring in the macros of <windows.h>.
extern "C" {
__declspec(dllimport) unsigned long __stdcall GetLastError();
__declspec(dllimport) void __stdcall SetLastError(unsigned long);
}
#endif

RECFN_NAMESPACE_BEGIN
namespace detail {

template <bool Enabled>
struct ErrnoKeeper {};

#ifdef _WIN32
// Windows' own declarations lack these attributes, so each use would be a call.
RECFN_DETAIL_ATTRIBUTE(const) RECFN_DETAIL_NOINLINE inline int* errno_address() noexcept {
  return &errno;
}
RECFN_DETAIL_ATTRIBUTE(pure) RECFN_DETAIL_NOINLINE inline unsigned long last_error() noexcept {
  return ::GetLastError();
}

template <>
struct ErrnoKeeper<true> {
  RECFN_DETAIL_INLINE ~ErrnoKeeper() {
    if (last_error() != saved_last_error) ::SetLastError(saved_last_error);
    *address = saved;
  }
  unsigned long saved_last_error = last_error();
  int* address = errno_address();
  int saved = *address;
};
#else
template <>
struct ErrnoKeeper<true> {
  RECFN_DETAIL_INLINE ~ErrnoKeeper() { errno = saved; }
  int saved = errno;
};
#endif

}  // namespace detail
RECFN_NAMESPACE_END
