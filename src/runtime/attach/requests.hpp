// Notices that the recfn command wants to attach, and gives it a thread for as long as it stays.
#pragma once

#include "base/system.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

#ifdef RECFN_ON_LINUX
/// Call it once, as the library is loaded. It starts nothing.
void await_attach_requests() noexcept;
/// For processes of the same user, where the system would allow only ancestors.
void allow_attaching() noexcept;
#else
inline void await_attach_requests() noexcept {}
inline void allow_attaching() noexcept {}
#endif

}  // namespace runtime
RECFN_NAMESPACE_END
