// What a handler can find out about a crash signal. All of it is async-signal-safe.
#pragma once

#include <recfn/detail/config.hpp>

#include <csignal>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Whether the thread runs the faulting instruction again when the handler returns.
bool comes_again(const siginfo_t& info) noexcept;

/// After the host's own handler has returned from a fault.
void note_handled_fault(const siginfo_t& info, const void* registers) noexcept;
/// Whether the thread has faulted in the very state that that handler left it in, and so would for
/// ever. Only Linux can tell.
bool is_unmended(const siginfo_t& info, const void* registers) noexcept;

/// To the calling thread, with all its details. Only Linux can.
bool send_again(siginfo_t& info) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
