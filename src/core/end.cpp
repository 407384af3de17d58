// Ending a scope: run the ends that are owed, in reverse, and free the frame.
#include "core/end.hpp"

#include "base/cancellation_shield.hpp"
#include "base/compiler.hpp"
#include "core/failures.hpp"
#include "core/quiescence.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

RECFN_DETAIL_INLINE void free_frame(Frame& frame) noexcept {
  ThreadState& owner = *frame.thread;
  if (!frame.is_async()) return owner.is_mine() ? owner.remove(frame) : abandon_frame(frame);
  frame.reset();
  owner.is_mine() ? owner.frames.return_async(frame) : owner.frames.return_async_from_afar(frame);
}

RECFN_COLD ObserverSlot* slot_if_it_still_ends(Hazard& hazard, Frame& frame,
                                               StartedObserver& observer) noexcept {
  if (still_ends(hazard, observer.slot, frame.epoch)) return observer.slot;
  // The state's destructor may take long, and the slot may be another observer's by now.
  mark_busy(hazard);
  frame.discard(observer);
  return nullptr;
}

// Call inside `catch (...)`.
RECFN_COLD void end_threw(Hazard& hazard, Frame& frame, StartedObserver& observer) {
  frame.discard(observer);
  if (absorb_exception(*observer.slot, "the end of", frame.call.name())) return;
  end_in(hazard, frame);  // The thread is being cancelled. The others still get their ends.
  throw;
}

// Like run_starts(), this is compiled once more for a call whose observers all see the same.
// `hazard_of` spares that copy a register.
template <bool PerObserver, class HazardOf>
RECFN_DETAIL_INLINE void run_ends(Frame& frame, HazardOf hazard_of) {
  for (StartedObserver* observer = frame.last;; observer = observer->previous()) {
    ObserverSlot* slot = observer->slot.load(std::memory_order_relaxed);
    if (!PerObserver || observer->is_owed()) {
      if (announce(hazard_of(), slot, frame.epoch) ||
          (slot = slot_if_it_still_ends(hazard_of(), frame, *observer)) != nullptr) {
        if constexpr (PerObserver) {
          const bool shown = (observer->flags & wants_output_values) != 0;
          frame.present(*observer, 0, shown ? frame.output_count : 0);
        }
        try {
          slot->end(slot->closure, frame.call, observer->state);
        } catch (...) {
          end_threw(hazard_of(), frame, *observer);
        }
        observer->owed.store(false, std::memory_order_release);
      }
    }
    if (RECFN_DETAIL_LIKELY(observer == frame.first)) return;
  }
}

RECFN_DETAIL_NOINLINE void free_frame_and_hazard(Hazard& hazard, Frame& frame) noexcept {
  mark_busy(hazard);
  free_frame(frame);
  mark_free(hazard);
}

// Set once a guard has ended on another thread, or after it was taken for dead.
std::atomic<bool> program_suspends_scopes{false};

bool ends_with_block(const Frame& frame) noexcept {
  return !frame.is_context && site_info(frame.call.site_id()).ends_with_block;
}

// A block cannot be left before the blocks inside it, so a longjmp has skipped their guards. Or
// else they wait in a coroutine, which looks the same from here; so their frames stay valid.
void end_skipped_guards(ThreadState& thread, Frame& outer) {
  if (!ends_with_block(outer) || program_suspends_scopes.load(std::memory_order_relaxed)) return;
  for (Frame* inner = thread.frames.top; inner != &outer && inner->previous != nullptr;) {
    // One that has not started may be waiting for its inputs.
    const bool has_started = inner->any_owed([](const StartedObserver&) { return true; });
    if (!has_started || !ends_with_block(*inner) || !thread.frames.reserve_spare() ||
        inner->claimed.exchange(true)) {
      inner = inner->previous;
      continue;
    }
    note(Failure::skipped_end);
    inner->fields().marked_exception = true;
    mark_busy(thread.hazards[0]);
    run_ends<true>(*inner, [&]() -> Hazard& { return thread.hazards[0]; });
    mark_busy(thread.hazards[0]);
    Frame* below = inner->previous;
    thread.remove(*inner);
    thread.frames.retire(*inner);
    mark_free(thread.hazards[0]);
    inner = below;
  }
}

RECFN_COLD void end_out_of_order(Frame& frame) {
  end_skipped_guards(*frame.thread, frame);
  run_ends<false>(frame, [&]() -> Hazard& { return frame.thread->hazards[0]; });
  free_frame_and_hazard(frame.thread->hazards[0], frame);
}

// For a frame of the calling thread, which is not inside a callback. Callbacks open no scopes, so
// the innermost frame stays so.
template <Frame::Unusual What>
RECFN_DETAIL_INLINE void end_own(Frame& frame) {
  if (What != Frame::async && RECFN_DETAIL_UNLIKELY(&frame != frame.thread->frames.top)) {
    return end_out_of_order(frame);
  }
  run_ends<false>(frame, [&]() -> Hazard& { return frame.thread->hazards[0]; });
  ThreadState& thread = *frame.thread;
  if constexpr (What == Frame::async) {
    if (frame.is(Frame::needs_reset)) frame.reset_as(Kind::async);
    thread.frames.return_async(frame);
  } else {
    if (What == Frame::needs_reset && frame.starts_tree) {
      return free_frame_and_hazard(thread.hazards[0], frame);
    }
    thread.frames.top = frame.previous;
    if constexpr (What == Frame::needs_reset) frame.reset_as(Kind::scope);
  }
  mark_free(thread.hazards[0]);
}

RECFN_COLD void lose_ends(Frame& frame, Failure failure) noexcept {
  recfn_abandon(&frame);
  note(failure);
}

void end_on(ThreadState& thread, Frame& frame) {
  if (!frame.is_async() && !thread.is_busy() && &frame != thread.frames.top)
    end_skipped_guards(thread, frame);
  Hazard* hazard = free_hazard(thread);
  hazard != nullptr ? end_in(*hazard, frame) : lose_ends(frame, Failure::nested_too_deep);
}

RECFN_DETAIL_NOINLINE void end_async(Frame& frame, bool is_own) noexcept {
  const base::CancellationShield shield;
  if (RECFN_DETAIL_LIKELY(is_own && !frame.is(Frame::per_observer))) {
    return end_own<Frame::async>(frame.thread->sign(frame));
  }
  ThreadState* thread = attach_thread(thread_words());
  if (thread == nullptr) return lose_ends(frame, Failure::no_thread_state);
  end_on(*thread, thread->sign(frame));
}

RECFN_COLD void end_timed(Frame& frame) {
  const std::uint16_t calls = frame.timed_calls;
  frame.set_timed(0);
  ThreadState* thread = thread_words().state;
  if (thread == nullptr) return recfn_end(&frame);
  const TimedStep timed(thread->meter, calls);
  recfn_end(&frame);
}

RECFN_DETAIL_NOINLINE void end_otherwise(Frame& frame, bool is_own) {
  if (frame.is(Frame::timed)) return end_timed(frame);
  if (frame.is_async()) return end_async(frame, is_own);
  if (frame.thread->is_mine() && !frame.is(Frame::retired)) return end_on(*frame.thread, frame);
  program_suspends_scopes.store(true, std::memory_order_relaxed);
  // Observers keep data by thread, which an end from elsewhere would corrupt.
  frame.claimed.exchange(true) ? note(Failure::late_end) : lose_ends(frame, Failure::misplaced_end);
}

}  // namespace

void end_in(Hazard& hazard, Frame& frame) {
  mark_busy(hazard);
  run_ends<true>(frame, [&]() -> Hazard& { return hazard; });
  free_frame_and_hazard(hazard, frame);
}

}  // namespace detail
RECFN_NAMESPACE_END

using namespace recfn::detail;

void recfn_end(recfn_frame* frame) {
  if (RECFN_DETAIL_UNLIKELY(!frame->thread->is_mine()) ||
      RECFN_DETAIL_UNLIKELY(frame->thread->is_busy())) {
    return end_otherwise(*frame, false);
  }
  if (RECFN_DETAIL_LIKELY(frame->unusual == 0)) return end_own<Frame::Unusual{}>(*frame);
  if (frame->unusual == Frame::needs_reset) return end_own<Frame::needs_reset>(*frame);
  end_otherwise(*frame, true);
}

void recfn_mark_exception(recfn_frame* frame) noexcept {
  frame->fields().marked_exception = true;
  frame->unusual |= Frame::needs_reset;
}

void recfn_abandon(recfn_frame* pending) noexcept {
  // Destructors of states are the observers' code, and go unobserved like the rest of it.
  const recfn::EnabledGuard unobserved(false);
  pending->any_owed([&](StartedObserver& observer) {
    pending->discard(observer);
    return false;
  });
  free_frame(*pending);
}
