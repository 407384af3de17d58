// Closing a scope: run the ends that are owed, in reverse, and free the frame.
#include "core/failures.hpp"
#include "core/general_path.hpp"
#include "core/quiescence.hpp"
#include "core/thread_state.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

RECFN_DETAIL_INLINE void end_entry(Hazard& hazard, Frame& frame, Entry& entry) {
  Record* record = entry.record.load(std::memory_order_relaxed);
  if (record == nullptr) return;
  announce(hazard, record);
  if (RECFN_DETAIL_LIKELY(record->ends_in(frame.chosen_in()))) {
    if (frame.is_personal) {
      const bool shown = (entry.flags & wants_output_values) != 0;
      frame.present(entry, frame.chunk->outputs(frame.index).items, 0,
                    shown ? frame.output_count : 0);
    }
    try {
      record->end(record->closure, frame.call, entry.state);
    } catch (...) {
      absorb_exception(*record, "the end of", frame.call.name());
    }
  } else {
    // The state's destructor may take long, and the record may be another observer's by now.
    withdraw(hazard, busy_mark());
  }
  entry.clear();
}

RECFN_DETAIL_INLINE void free_frame(Frame& frame) noexcept {
  ThreadState& owner = *frame.thread;
  if (frame.is_async) {
    owner.frames.return_async(frame, owner.is_mine());
  } else if (RECFN_DETAIL_LIKELY(owner.is_mine())) {
    owner.remove(frame);
    owner.unpark_if_tree_changed();
  } else {
    abandon_frame(frame);
  }
}

__attribute__((cold)) void close_without_ends(Frame& frame) noexcept {
  // Destructors of states are the observers' code, and go unobserved like the rest of it.
  const EnabledGuard unobserved(false);
  for (std::uint32_t i = frame.size(); i-- > 0;) frame.entry(i).clear();
  free_frame(frame);
}

__attribute__((cold)) void lose_ends(Frame& frame, Failure failure) noexcept {
  close_without_ends(frame);
  note(failure);
}

__attribute__((cold, noinline)) void close_after_cancellation(Hazard& hazard, Frame& frame,
                                                              Entry& interrupted) {
  interrupted.clear();
  close_while_busy(hazard, frame);
}

RECFN_DETAIL_INLINE void run_ends_and_free(Hazard& hazard, Frame& frame) {
  std::uint32_t i = frame.size();
  try {
    while (i-- > 0) end_entry(hazard, frame, frame.entry(i));
  } catch (...) {
    // The thread is being cancelled. The other observers still get their ends.
    close_after_cancellation(hazard, frame, frame.entry(i));
    throw;
  }
  withdraw(hazard, busy_mark());
  free_frame(frame);
}

RECFN_DETAIL_INLINE void close_on(ThreadState& thread, Frame& frame) {
  Hazard* hazard = RECFN_DETAIL_LIKELY(!thread.is_busy()) ? thread.hazards : free_hazard(thread);
  if (RECFN_DETAIL_UNLIKELY(hazard == nullptr)) return lose_ends(frame, Failure::nested_too_deep);
  const Busy busy(*hazard);
  run_ends_and_free(*hazard, frame);
}

}  // namespace

void close_while_busy(Hazard& hazard, Frame& frame) { run_ends_and_free(hazard, frame); }

void close_general(Frame& frame) {
  // Observers keep data by thread, which an end from elsewhere would corrupt.
  if (RECFN_DETAIL_UNLIKELY(!frame.thread->is_mine()))
    return lose_ends(frame, Failure::misplaced_end);
  close_on(*frame.thread, frame);
}

void end_async(Frame* frame) noexcept {
  ThreadState* thread = frame->thread->is_mine() ? frame->thread : attach_thread(thread_words);
  if (RECFN_DETAIL_UNLIKELY(thread == nullptr)) return lose_ends(*frame, Failure::no_thread_state);
  thread->sign(*frame);
  const platform::CancellationShield shield;
  close_on(*thread, *frame);
}

void abandon(Frame* frame) noexcept { close_without_ends(*frame); }

}  // namespace detail
RECFN_NAMESPACE_END
