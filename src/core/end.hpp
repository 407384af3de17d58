// What the beginning of a scope needs of its end.
#pragma once

#include "core/thread_state.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Runs the ends that are owed, and frees the frame and then the hazard.
void end_in(Hazard& hazard, Frame& frame);

}  // namespace detail
RECFN_NAMESPACE_END
