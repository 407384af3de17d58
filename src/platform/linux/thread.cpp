#include "platform/thread.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <type_traits>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

std::uint32_t thread_id() noexcept { return static_cast<std::uint32_t>(::syscall(SYS_gettid)); }

void read_own_thread_name(char* name) noexcept {
  const base::ErrnoKeeper keeper;
  if (::prctl(PR_GET_NAME, name) != 0) name[0] = '\0';
}

bool ThreadExitHook::create(void (*function)(void*)) noexcept {
  static_assert(std::is_same_v<pthread_key_t, decltype(key_)>);
  return ::pthread_key_create(&key_, function) == 0;
}

bool ThreadExitHook::arm(void* argument) const noexcept {
  const base::ErrnoKeeper keeper;
  return ::pthread_setspecific(key_, argument) == 0;
}

void sleep_for(std::chrono::nanoseconds time) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  timespec left{static_cast<std::time_t>(time.count() / 1'000'000'000),
                static_cast<long>(time.count() % 1'000'000'000)};
  while (::nanosleep(&left, &left) != 0 && errno == EINTR) {
  }
}

void Backoff::wait() noexcept {
  constexpr unsigned spins = 200;
  constexpr unsigned yields = 2;
  ++rounds_;
  if (rounds_ <= spins) return;
  if (rounds_ <= spins + yields) {
    ::sched_yield();
  } else {
    sleep_for(std::chrono::microseconds(std::min(20 * (rounds_ - spins - yields), 1000U)));
  }
}

}  // namespace platform
RECFN_NAMESPACE_END
