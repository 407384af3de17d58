#include "platform/notifier.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <ctime>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

void Notifier::notify() noexcept {
  const base::ErrnoKeeper keeper;
  count_.fetch_add(1);
  ::syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void Notifier::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const noexcept {
  const base::ErrnoKeeper keeper;
  const timespec time{static_cast<std::time_t>(timeout.count() / 1'000'000'000),
                      static_cast<long>(timeout.count() % 1'000'000'000)};
  ::syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, timeout != for_ever ? &time : nullptr);
}

}  // namespace platform
RECFN_NAMESPACE_END
