// The one loop that runs the starts of a call. It is compiled once more without the steps that a
// call whose observers all see the same does not need.
#pragma once

#include "base/compiler.hpp"
#include "core/end.hpp"
#include "core/failures.hpp"
#include "core/quiescence.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

RECFN_COLD inline ObserverSlot* slot_if_it_still_starts(Frame& frame,
                                                        StartedObserver& observer) noexcept {
  if (still_starts(frame.thread->hazards[0], observer.slot, frame.epoch)) return observer.slot;
  frame.discard(observer);
  return nullptr;
}

/// Call inside `catch (...)`.
RECFN_COLD inline void start_threw(Frame& frame, StartedObserver& observer) {
  frame.discard(observer);
  if (absorb_exception(*observer.slot, "the start of", frame.call.name())) return;
  end_in(frame.thread->hazards[0], frame);  // The thread is being cancelled, and no guard owns it.
  throw;
}

inline recfn_step step_of(Frame* started) noexcept { return reinterpret_cast<recfn_step>(started); }

/// Takes a thread that is busy, and frees it. Pending frames nest, because a signal handler may
/// open a scope before the guard has taken its own.
inline recfn_step keep_pending(Frame& frame) noexcept {
  frame.unusual |= Frame::needs_reset;
  frame.outer_pending = std::exchange(frame.thread->pending, &frame);
  mark_free(frame.thread->hazards[0]);
  return RECFN_PENDING;
}

/// Takes a thread that is busy, and frees it.
template <bool PerObserver>
RECFN_DETAIL_INLINE Frame* run_starts(Frame& frame, [[maybe_unused]] std::size_t inputs = 0) {
  [[maybe_unused]] ObserverMask left = PerObserver ? frame.mask : 0;
  for (StartedObserver* observer = frame.first;; observer = observer->next(), left >>= 1) {
    ObserverSlot* slot = observer->slot.load(std::memory_order_relaxed);
    if ((!PerObserver || (left & 1) != 0) &&
        (announce(frame.thread->hazards[0], slot, frame.epoch) ||
         (slot = slot_if_it_still_starts(frame, *observer)) != nullptr)) {
      if constexpr (PerObserver) {
        const bool shown =
            (observer->flags & wants_input_values) != 0 || frame.call.kind() == Kind::counter;
        frame.present(*observer, shown ? inputs : 0, 0);
      }
      observer->owed.store(true, std::memory_order_release);
      try {
        slot->start(slot->closure, frame.call, observer->state);
      } catch (...) {
        start_threw(frame, *observer);
      }
    }
    if (RECFN_DETAIL_LIKELY(observer == frame.last)) break;
  }
  mark_free(frame.thread->hazards[0]);
  return &frame;
}

/// For a frame whose `mask` and `flags` are set: gives it its ids, and then does as run_starts().
Frame* start(Frame& frame, std::size_t inputs = 0);

}  // namespace detail
RECFN_NAMESPACE_END
