// Writing on the library's own account: a closed pipe or the limit on file sizes makes the write
// fail, and raises no signal in the host.
#pragma once

#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Gives 0 or an errno. A descriptor that does not block gets a second to take more.
/// Async-signal-safe.
int write_all(int descriptor, std::string_view bytes) noexcept;

RECFN_BASE_END
