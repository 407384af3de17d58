// POSIX has no way to wake a thread that is async-signal-safe, needs no descriptor, and exists
// everywhere. So the waiter looks again and again, less often as time passes.
#include "platform/notifier.hpp"

#include <algorithm>

#include "platform/clock.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

void Notifier::notify() noexcept { count_.fetch_add(1); }

void Notifier::wait(std::uint32_t seen, std::chrono::nanoseconds timeout) const noexcept {
  constexpr std::chrono::nanoseconds shortest = std::chrono::microseconds(50);
  constexpr std::chrono::nanoseconds longest = std::chrono::milliseconds(20);
  const std::chrono::nanoseconds began = monotonic_time();
  for (std::chrono::nanoseconds waited{}; count() == seen && waited < timeout;
       waited = monotonic_time() - began) {
    sleep_for(std::min(std::clamp(waited, shortest, longest), timeout - waited));
  }
}

}  // namespace platform
RECFN_NAMESPACE_END
