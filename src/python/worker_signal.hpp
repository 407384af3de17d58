// A worker of PyTorch's DataLoader answers SIGTERM with _exit, which would lose its results.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace python {

/// For a handler that is installed, takes a siginfo_t, and always ends the process.
void write_results_before_sigterm_handler() noexcept;

}  // namespace python
RECFN_NAMESPACE_END
