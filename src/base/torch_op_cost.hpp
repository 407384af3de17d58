// What PyTorch spends on a call that it hands to a callback. That is outside recfn, where it cannot
// be timed, but the budget and the reported overhead must both allow for it.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace base {

/// As in the training steps of bench/torch_ops_bench.py: where every call is handed over, and where
/// so few are that PyTorch's code for it has left the caches each time.
inline constexpr double cycles_for_warm_torch_callback = 800;
inline constexpr double cycles_for_cold_torch_callback = 8000;

}  // namespace base
RECFN_NAMESPACE_END
