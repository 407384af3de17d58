// Notices that the recfn command wants to attach, and gives it a thread for as long as it stays.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Call it once, as the library is loaded. It starts nothing.
void await_attach_requests(bool refuses) noexcept;

}  // namespace runtime
RECFN_NAMESPACE_END
