// What a program can do about the RECFN environment variable. docs/environment.md is the manual.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN

/// Whether RECFN has asked for a summary, a trace or metrics.
RECFN_API bool has_results_to_write() noexcept;

/// Writes now what RECFN has asked for at exit, for a program that is about to call `_exit` or
/// `exec`. Later scopes are not counted. It does nothing the second time, or without RECFN.
RECFN_API void write_results() noexcept;

RECFN_NAMESPACE_END

#ifdef _WIN32
#define RECFN_DETAIL_HOST_API __declspec(dllexport)
#else
#define RECFN_DETAIL_HOST_API RECFN_API
#endif

/// Write this once, at namespace scope, in the program or in the module that loads recfn. The
/// variable is read before any code of the host runs, so this is a definition and not a call.
#define RECFN_IGNORE_ENVIRONMENT()                                       \
  extern "C" RECFN_DETAIL_HOST_API const bool recfn_ignores_environment; \
  RECFN_DETAIL_ATTRIBUTE(used) const bool recfn_ignores_environment = true
