#include "platform/fence.hpp"

#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

bool enable_fence_all_threads() noexcept { return true; }

bool fence_all_threads() noexcept {
  ::FlushProcessWriteBuffers();
  return true;
}

}  // namespace platform
RECFN_NAMESPACE_END
