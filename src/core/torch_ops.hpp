// Keeps the source of PyTorch's operators informed.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Call after a change to the observers, and outside the registry's lock: the source allocates.
void notify_torch_op_source() noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
