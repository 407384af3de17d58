// Windows' own headers, with as few macros as they can do with.
#pragma once

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// For what not every version of Windows has. Null if the module lacks it.
template <class Function>
Function* find_function(HMODULE module, const char* name) noexcept {
  const FARPROC found = module != nullptr ? ::GetProcAddress(module, name) : nullptr;
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(found));
}

RECFN_BASE_END
