#include "platform/thread.hpp"

#include <pthread.h>
#include <sched.h>

#include <ctime>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

#if !defined(RECFN_TOKEN_IS_THREAD_POINTER)
RECFN_DETAIL_NOINLINE std::uintptr_t thread_token() noexcept {
  return RECFN_DETAIL_BIT_CAST(std::uintptr_t, ::pthread_self());
}
#endif

bool ThreadExitHook::create(void (*function)(void*)) noexcept {
  pthread_key_t key{};
  if (::pthread_key_create(&key, function) != 0) return false;
  key_ = static_cast<std::uintptr_t>(key);
  return true;
}

bool ThreadExitHook::arm(void* argument) const noexcept {
  const base::ErrnoKeeper keeper;
  return ::pthread_setspecific(static_cast<pthread_key_t>(key_), argument) == 0;
}

void sleep_for(std::chrono::nanoseconds time) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  timespec left{static_cast<std::time_t>(time.count() / 1'000'000'000),
                static_cast<long>(time.count() % 1'000'000'000)};
  while (::nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

void yield() noexcept { ::sched_yield(); }

}  // namespace platform
RECFN_NAMESPACE_END
