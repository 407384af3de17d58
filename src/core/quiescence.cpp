#include "core/quiescence.hpp"

#include <algorithm>

#include "base/atomic_access.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

bool announces(const ThreadState& thread, const ObserverSlot& slot) noexcept {
  return std::any_of(std::begin(thread.hazards), std::end(thread.hazards),
                     [&](const Hazard& hazard) { return hazard.load() == &slot; });
}

}  // namespace

bool is_announced(const ObserverSlot& slot) noexcept {
  return any_thread([&](const ThreadState& thread) { return announces(thread, slot); }) &&
         !platform::other_threads_were_killed();
}

bool is_announced_by_idle_fiber(const ObserverSlot& slot) noexcept {
  return any_thread([&](const ThreadState& thread) {
    const std::uintptr_t owner = thread.owner.load();
    const bool waits_for_us =
        owner == ThreadState::set_aside && thread.set_aside_by.load() == platform::thread_token();
    return (owner == 0 || waits_for_us) && announces(thread, slot);
  });
}

bool has_open_scope(const ObserverRef& observer) noexcept {
  return any_thread([&](const ThreadState& thread) {
    return thread.frames.any_frame([&](const Frame& frame) {
      return frame.any_owed([&](const StartedObserver& started) {
        return started.slot.load() == observer.slot &&
               base::load<base::relaxed>(frame.epoch) >= observer.registered_epoch;
      });
    });
  });
}

}  // namespace detail
RECFN_NAMESPACE_END
