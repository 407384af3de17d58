#include "platform/scheduler.hpp"

#include <sys/resource.h>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

ThreadSwitches thread_switches() noexcept {
  const base::ErrnoKeeper keeper;
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return {static_cast<std::uint64_t>(usage.ru_nvcsw), static_cast<std::uint64_t>(usage.ru_nivcsw)};
}

}  // namespace platform
RECFN_NAMESPACE_END
