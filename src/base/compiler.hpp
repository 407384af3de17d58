// Hints for the compiler. Without GNU extensions they do nothing.
#pragma once

#include <recfn/detail/config.hpp>

#define RECFN_COLD RECFN_DETAIL_ATTRIBUTE(cold) RECFN_DETAIL_NOINLINE

#ifdef RECFN_DETAIL_GNU
/// Keeps a loop from being turned into a call of memcpy.
#define RECFN_KEEP_LOOP() asm volatile("")
/// Makes the compiler forget the variable's value, and finish all earlier stores.
#define RECFN_FORGET(variable) asm volatile("" : "+r"(variable) : : "memory")
#else
#define RECFN_KEEP_LOOP() static_cast<void>(0)
#define RECFN_FORGET(variable) static_cast<void>(0)
#endif
