// Which system the library is built for. RECFN_POSIX_ONLY has Linux treated as any other POSIX one.
#pragma once

#include "base/namespace.hpp"

#if defined(_WIN32)
#define RECFN_ON_WINDOWS 1
#elif defined(__linux__) && !defined(RECFN_POSIX_ONLY)
#define RECFN_ON_LINUX 1
#else
#define RECFN_ON_OTHER_POSIX 1
#endif

RECFN_BASE_BEGIN

#ifdef RECFN_ON_LINUX
inline constexpr bool on_linux = true;
#else
inline constexpr bool on_linux = false;
#endif

#ifdef RECFN_ON_WINDOWS
inline constexpr bool on_windows = true;
#else
inline constexpr bool on_windows = false;
#endif

RECFN_BASE_END
