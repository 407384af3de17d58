// Reads the machine code of a call.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// The function that the instruction before a return address calls by name, be that through the
/// loader's tables. Gives 0, or some address that is no function, for any other instruction, and on
/// CPUs other than x86-64. It takes any address, and is async-signal-safe.
std::uintptr_t function_called_before(std::uintptr_t return_address) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
