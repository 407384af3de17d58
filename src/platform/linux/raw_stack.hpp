// The calling thread's stack as plain memory. Unlike the unwinder, this takes no lock, needs no
// tables, and is safe on any stack. All of it is async-signal-safe, and keeps errno.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// 0 where memory cannot be read.
std::uint64_t word_if_readable(std::uintptr_t address) noexcept;

/// Whether a signal handler that is still running began in the last 64 KiB. On CPUs other than
/// x86-64 it asks the unwinder after all.
bool stack_holds_signal_frame() noexcept;

/// False on a fiber's stack, and over 1 MiB down a thread's own.
bool is_on_threads_own_stack() noexcept;

/// Calls the function on a stack of 64 KiB, with signals blocked. One thread at a time may.
void call_on_spare_stack(void (*function)()) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
