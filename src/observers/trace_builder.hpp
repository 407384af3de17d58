// Reads a recording into a Trace. Its threads may go on meanwhile.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/trace.hpp>

#include "observers/lane_copy.hpp"
#include "observers/recording.hpp"

RECFN_NAMESPACE_BEGIN
namespace recording {

/// `held` is an earlier copy of one lane, to use in place of what that lane has now; its buffers
/// are borrowed. Throws std::bad_alloc.
Trace build_trace(const Recording& recording, LaneCopy* held = nullptr);

}  // namespace recording
RECFN_NAMESPACE_END
