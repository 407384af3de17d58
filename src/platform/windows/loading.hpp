// What the files of this folder set up as the library is loaded.
#pragma once

#include <recfn/detail/config.hpp>

RECFN_NAMESPACE_BEGIN
namespace platform {

void look_up_thread_functions() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
