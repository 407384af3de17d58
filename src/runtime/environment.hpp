// Starts what the RECFN variable asks for, and has its results written at exit.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Call it once, as the library is loaded.
void start_from_environment() noexcept;

}  // namespace runtime
RECFN_NAMESPACE_END
