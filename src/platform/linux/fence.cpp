#include "platform/fence.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

bool membarrier(int command) noexcept {
  const base::ErrnoKeeper keeper;
  return ::syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

bool enable_fence_all_threads() noexcept {
  return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

bool fence_all_threads() noexcept { return membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED); }

}  // namespace platform
RECFN_NAMESPACE_END
