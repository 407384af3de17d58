// Notices that the recfn command wants to attach, and gives it a thread for as long as it stays.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// Call it once, as the library is loaded. It starts nothing.
void await_attach_requests(bool refuses) noexcept;

/// At exit: gives a tool that is attached a bounded time to take its results.
void let_attached_tool_finish() noexcept;

}  // namespace runtime
RECFN_NAMESPACE_END
