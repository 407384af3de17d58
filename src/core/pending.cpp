// The later steps of a call that waited for its name or its inputs.
#include <algorithm>
#include <cstring>

#include "base/compiler.hpp"
#include "base/utf8.hpp"
#include "core/site_rates.hpp"
#include "core/starts.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// As Value::as_string(), but laid out for a value that is a string.
RECFN_DETAIL_INLINE std::string_view text_of(const recfn_value& value) noexcept {
  if (RECFN_DETAIL_UNLIKELY(value.type != RECFN_VALUE_STRING || value.size == 0)) return "";
  return {reinterpret_cast<const char*>(value.bits), value.size};
}

// Most names are short, and for those a call of memcpy would cost more than all the rest.
RECFN_DETAIL_INLINE void copy_name(char* to, const char* from, std::size_t size) noexcept {
  if (RECFN_DETAIL_LIKELY(size >= 8)) {
    for (std::size_t done = 0; done < size - 8; done += 8) {
      std::memcpy(to + done, from + done, 8);
      RECFN_KEEP_LOOP();
    }
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size != 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  to[size] = '\0';
}

RECFN_DETAIL_INLINE bool can_resume(const Frame* frame) noexcept {
  return RECFN_DETAIL_LIKELY(frame != nullptr && frame->thread->is_mine() &&
                             !frame->thread->is_busy() && !frame->is(Frame::timed));
}

// A coroutine may have moved, or been resumed by a callback, while it evaluated a name or an input.
// And where one of those has a co_await, GCC 12 constructs the guard's PendingFrame first of all,
// so that it gets null.
template <class... Arguments>
RECFN_COLD recfn_step resume_with_care(recfn_step (*step)(Frame*, Arguments...), Frame* frame,
                                       Arguments... arguments) {
  if (frame == nullptr && (frame = recfn_take_pending()) == nullptr) return RECFN_NOT_OBSERVED;
  const std::uint16_t calls = frame->timed_calls;
  frame->set_timed(0);
  if (!can_resume(frame)) {
    recfn_abandon(frame);
    return RECFN_NOT_OBSERVED;
  }
  const TimedStep timed(frame->thread->meter, calls);
  const recfn_step result = step(frame, arguments...);
  if (result != RECFN_NOT_OBSERVED) frame->set_timed(calls);
  return result;
}

RECFN_DETAIL_INLINE bool all_see_the_same(const Frame& frame) noexcept {
  return (frame.flags & wants_ids) == 0 && !frame.is(Frame::per_observer);
}

RECFN_DETAIL_INLINE recfn_step start_or_wait(Frame& frame, int has_inputs) {
  if (has_inputs && (frame.flags & wants_input_values) != 0) return keep_pending(frame);
  if (RECFN_DETAIL_UNLIKELY(!all_see_the_same(frame))) return step_of(start(frame));
  return step_of(run_starts<false>(frame));
}

// The guard has just written it as two words, and one wide read would have to wait for both.
RECFN_DETAIL_INLINE void copy_value(Value& to, const recfn_value& from) noexcept {
  for (const std::size_t offset : {0, 8}) {
    std::uint64_t half;
    std::memcpy(&half, reinterpret_cast<const char*>(&from) + offset, sizeof half);
    RECFN_FORGET(half);
    std::memcpy(reinterpret_cast<char*>(&to) + offset, &half, sizeof half);
  }
}

// A sole observer can be shown the inputs in the frame itself, which then ends as a plain one does.
RECFN_DETAIL_INLINE recfn_step start_with_inputs(Frame& frame, std::size_t count) {
  if (RECFN_DETAIL_UNLIKELY(frame.first != frame.last || !all_see_the_same(frame) ||
                            (frame.flags & wants_input_values) == 0)) {
    return step_of(start(frame, count));
  }
  CallFields& fields = frame.fields();
  const bool plain = std::exchange(fields.plain, fields.plain && count == 0);
  fields.input_count = static_cast<std::uint8_t>(count);
  run_starts<false>(frame);
  fields.input_count = 0;
  fields.plain = plain;
  return step_of(&frame);
}

// Leaves only the observers that want this name.
RECFN_DETAIL_NOINLINE recfn_step filter_by_name(Frame& frame, int has_inputs) {
  Hazard& hazard = frame.thread->hazards[0];
  const ObserverMask before = std::exchange(frame.mask, 0);
  frame.flags = 0;
  for (ObserverMask left = before; left != 0; left &= left - 1) {
    const StartedObserver& observer = frame.first[first_of(left) * frames_in_chunk];
    ObserverSlot* slot = observer.slot;
    if (still_starts(hazard, slot, frame.epoch) && takes_name(slot->spec, {frame.call.name()})) {
      frame.flags |= observer.flags;
      frame.mask |= left & -left;
    }
  }
  if (frame.mask != before) frame.set_per_observer();
  if (frame.mask != 0 || frame.starts_tree) return start_or_wait(frame, has_inputs);
  end_in(hazard, frame);
  return RECFN_NOT_OBSERVED;
}

}  // namespace
}  // namespace detail
RECFN_NAMESPACE_END

using namespace recfn::detail;

recfn_frame* recfn_take_pending() noexcept {
  ThreadState* thread = thread_words().state;
  Frame* frame = thread != nullptr ? thread->pending : nullptr;
  if (RECFN_DETAIL_LIKELY(frame != nullptr)) thread->pending = frame->outer_pending;
  return frame;
}

recfn_step recfn_name(recfn_frame* pending, recfn_value name, int has_inputs) {
  if (!can_resume(pending)) return resume_with_care(recfn_name, pending, name, has_inputs);
  mark_busy(pending->thread->hazards[0]);
  std::string_view text = text_of(name);
  if (RECFN_DETAIL_UNLIKELY(text.size() > recfn::limits::dynamic_name_bytes))
    text = recfn::base::cut_text(text, recfn::limits::dynamic_name_bytes);
  CallFields& fields = pending->fields();
  fields.name = pending->copies->name;
  fields.name_size = static_cast<std::uint16_t>(text.size());
  fields.plain = false;
  copy_name(pending->copies->name, text.data(), text.size());
  return RECFN_DETAIL_UNLIKELY((pending->flags & has_name_filter) != 0)
             ? filter_by_name(*pending, has_inputs)
             : start_or_wait(*pending, has_inputs);
}

recfn_step recfn_start(recfn_frame* pending, const recfn_value* keys_and_values, size_t count) {
  if (!can_resume(pending)) return resume_with_care(recfn_start, pending, keys_and_values, count);
  mark_busy(pending->thread->hazards[0]);
  count = std::min(count, recfn::limits::inputs);
  // No output can come before the start, so the inputs take their place.
  static_assert(recfn::limits::inputs <= recfn::limits::outputs);
  recfn::Argument* inputs = pending->copies->outputs;
  for (std::size_t i = 0; i < count; ++i) {
    inputs[i].key = text_of(keys_and_values[2 * i]);
    copy_value(inputs[i].value, keys_and_values[2 * i + 1]);
  }
  return start_with_inputs(*pending, count);
}
