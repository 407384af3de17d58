// What PyTorch spends on a call that it hands to a callback. That is outside recfn, where it cannot
// be timed, but the budget and the reported overhead must both allow for it.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace base {

/// As in the training step of bench/torch_ops_bench.py, where the operators evict it from caches.
inline constexpr double cycles_for_torch_callback = 1200;

}  // namespace base
RECFN_NAMESPACE_END
