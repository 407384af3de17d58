// Has a session's results written once, however the process ends: by exit(), by exit() inside a
// signal handler, or by a signal that the host has no handler for.
#pragma once

#include <recfn/detail/config.hpp>

#include "runtime/session.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Call it once, as the library is loaded. The session must never be destroyed: other threads may
/// go on, and crash, until the process is gone.
void finish_at_ending(Session& session) noexcept;

}  // namespace runtime
RECFN_NAMESPACE_END
