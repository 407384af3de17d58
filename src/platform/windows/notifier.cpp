// Windows interrupts no thread with a handler, so a lock will do. WaitOnAddress would need one more
// library to be linked.
#include "platform/notifier.hpp"

#include <algorithm>

#include "base/errno_keeper.hpp"
#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

SRWLOCK notifiers_lock = SRWLOCK_INIT;
CONDITION_VARIABLE some_notifier_changed = CONDITION_VARIABLE_INIT;

}  // namespace

void Notifier::notify() noexcept {
  ::AcquireSRWLockExclusive(&notifiers_lock);
  count_.fetch_add(1);
  ::ReleaseSRWLockExclusive(&notifiers_lock);
  ::WakeAllConditionVariable(&some_notifier_changed);
}

void Notifier::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const noexcept {
  const base::ErrnoKeeper keeper;
  const auto time = std::chrono::ceil<std::chrono::milliseconds>(
      std::min<std::chrono::nanoseconds>(timeout, std::chrono::hours(24)));
  ::AcquireSRWLockExclusive(&notifiers_lock);
  if (count() == seen) {
    ::SleepConditionVariableSRW(&some_notifier_changed, &notifiers_lock,
                                static_cast<DWORD>(time.count()), 0);
  }
  ::ReleaseSRWLockExclusive(&notifiers_lock);
}

}  // namespace platform
RECFN_NAMESPACE_END
