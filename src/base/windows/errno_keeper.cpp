#include "base/errno_keeper.hpp"

#include "base/windows/api.hpp"

RECFN_BASE_BEGIN

unsigned long last_system_error() noexcept { return ::GetLastError(); }

void set_last_system_error(unsigned long error) noexcept { ::SetLastError(error); }

RECFN_BASE_END
