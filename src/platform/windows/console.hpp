// Ctrl-C, Ctrl-Break, and the closing of the console.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// From now on, has the function called before one of them ends the process, each time on a new
/// thread. A handler that the host adds later, or with signal(), may prevent both. Call it once.
void call_before_console_ends_process(void (*function)() noexcept) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
