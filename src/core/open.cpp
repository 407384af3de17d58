// Opening a scope: choose its observers, wait for its name and inputs, and run the starts.
#include <algorithm>

#include "core/choice.hpp"
#include "core/failures.hpp"
#include "core/general_path.hpp"
#include "core/quiescence.hpp"
#include "core/registry.hpp"
#include "core/site_table.hpp"
#include "core/text.hpp"
#include "core/thread_state.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// The calling thread's state, or null if this call is to go unobserved.
RECFN_DETAIL_INLINE ThreadState* admit(ThreadWords& words, std::uint64_t epoch) noexcept {
  ThreadState* thread = words.state;
  if (RECFN_DETAIL_UNLIKELY(words.disabled || (thread == nullptr && !Registry::has_globals()))) {
    words.ticket = epoch + longest_countdown;
    return nullptr;
  }
  if (RECFN_DETAIL_UNLIKELY(thread == nullptr)) {
    thread = attach_thread(words);
    if (thread == nullptr) note(Failure::no_thread_state);
  } else if (RECFN_DETAIL_UNLIKELY(thread->is_busy())) {
    // A scope inside a callback used up the countdown. Left at zero, it would make the next call
    // outside a sample.
    if (thread->view.counts_down) void_ticket(words);
    if (words.by_site_epoch != 0) discard_draw(words);
    return nullptr;
  }
  return thread;
}

// Brings the thread up to date, and gives the site's id; 0 if it can have none.
__attribute__((noinline)) std::uint32_t catch_up(ThreadWords& words, std::uint64_t epoch,
                                                 const Site& site, const char* function) noexcept {
  ThreadState& thread = *words.state;
  if (thread.frames.has_abandoned()) thread.remove_abandoned();
  if (words.ticket != epoch || thread.view.epoch != epoch) restart_view(words, epoch);
  std::uint32_t id = site.id.load(std::memory_order_acquire);  // Pairs with enrol_site().
  if (id == 0) id = enrol_site(site, function);
  if (id == 0) {
    void_ticket(words);
    note(Failure::no_site);
  }
  return id;
}

RECFN_DETAIL_INLINE Frame* take_frame(ThreadState& thread, Kind kind) noexcept {
  const bool async = kind == Kind::async;
  Frame* frame = async ? thread.frames.take_async(thread) : thread.frames.push(thread);
  if (RECFN_DETAIL_UNLIKELY(frame == nullptr))
    note(async ? Failure::no_async_frame : Failure::no_frame);
  return frame;
}

RECFN_DETAIL_INLINE void seat_observers(Frame& frame, const View& view,
                                        std::uint64_t chosen) noexcept {
  std::uint32_t flags = 0;
  std::uint8_t count = 0;
  for (Entry* entry = &frame.first; chosen != 0;
       chosen &= chosen - 1, entry = frame.entry_after(entry)) {
    const Seat& seat = view.seats[__builtin_ctzll(chosen)];
    entry->weight = seat.weight;
    flags |= entry->flags = seat.flags;
    if (RECFN_DETAIL_UNLIKELY(seat.weight > 1)) frame.is_personal = true;
    entry->record.store(seat.record, std::memory_order_release);  // Pairs with has_open_scope().
    ++count;
  }
  frame.flags = flags;
  frame.entry_count.store(count, std::memory_order_release);
}

void assign_ids(ThreadState& thread, Frame& frame) noexcept {
  const Frame* around = frame.is_async ? thread.frames.top : frame.previous;
  for (std::uint32_t i = 0; i < frame.size(); ++i) {
    Entry& entry = frame.entry(i);
    Record* record = entry.record.load(std::memory_order_relaxed);
    if (record != nullptr && (entry.flags & wants_ids) != 0) {
      entry.parent_id = find_parent(around, {record, record->ends_since.load()});
    }
  }
  frame.id = thread.new_id();
  frame.is_personal = true;
}

RECFN_DETAIL_INLINE void start_entry(Hazard& hazard, Frame& frame, Entry& entry,
                                     const Argument* inputs, std::size_t count) {
  Record* record = entry.record.load(std::memory_order_relaxed);
  if (record == nullptr) return;
  announce(hazard, record);
  if (RECFN_DETAIL_UNLIKELY(!record->starts_in(frame.chosen_in()))) return entry.clear();

  if (frame.is_personal) {
    const bool shown =
        (entry.flags & wants_input_values) != 0 || frame.call.kind() == Kind::counter;
    frame.present(entry, inputs, shown ? count : 0, 0);
  }
  try {
    record->start(record->closure, frame.call, entry.state);
  } catch (...) {
    absorb_exception(*record, "the start of", frame.call.name());
    entry.clear();
  }
}

// The thread must be busy.
RECFN_DETAIL_INLINE Opened run_starts(ThreadState& thread, Frame& frame, const Argument* inputs,
                                      std::size_t count) {
  if ((frame.flags & wants_ids) != 0) assign_ids(thread, frame);
  if (count > 0) frame.is_personal = true;
  std::uint32_t left = frame.size();
  Entry* entry = &frame.first;
  try {
    for (; left > 0; --left, entry = frame.entry_after(entry)) {
      start_entry(thread.hazards[0], frame, *entry, inputs, count);
    }
  } catch (...) {
    // The thread is being cancelled, and no guard owns the frame yet.
    for (; left > 0; --left, entry = frame.entry_after(entry)) entry->clear();
    close_while_busy(thread.hazards[0], frame);
    throw;
  }
  return reinterpret_cast<Opened>(&frame);
}

// Held frames nest, because a signal handler may open a scope before the guard has taken its own.
Opened keep_held(ThreadState& thread, Frame& frame) noexcept {
  frame.outer_held = std::exchange(thread.held, &frame);
  return 0;
}

// Leaves only the observers that want this name.
void apply_name_filters(ThreadState& thread, Frame& frame) noexcept {
  frame.flags = 0;
  for (std::uint32_t i = 0; i < frame.size(); ++i) {
    Entry& entry = frame.entry(i);
    Record* record = entry.record.load(std::memory_order_relaxed);
    announce(thread.hazards[0], record);
    if (record->starts_in(frame.chosen_in()) &&
        passes_filter(record->spec.names, frame.call.name())) {
      frame.flags |= entry.flags;
    } else {
      entry.clear();
    }
  }
  withdraw(thread.hazards[0], busy_mark());
}

// A coroutine may have moved, or been resumed by a callback, while it evaluated a name or an input.
bool can_resume(Frame*& frame) noexcept {
  if (RECFN_DETAIL_UNLIKELY(frame == nullptr)) frame = take_held(thread_words);
  if (RECFN_DETAIL_UNLIKELY(frame == nullptr)) return false;
  if (RECFN_DETAIL_LIKELY(frame->thread->is_mine() && !frame->thread->is_busy())) return true;
  abandon(frame);
  return false;
}

Opened give_name(Frame* frame, Value name, bool has_inputs) {
  if (!can_resume(frame)) return no_scope;
  ThreadState& thread = *frame->thread;
  const Busy busy(thread.hazards[0]);

  const std::string_view text = cut_text(name.as_string(), limits::dynamic_name_bytes);
  char* copy = frame->chunk->names[frame->index];
  copy[text.copy(copy, text.size())] = '\0';
  frame->fields().name = copy;
  frame->fields().plain = false;
  frame->fields().name_size = static_cast<std::uint32_t>(text.size());

  if ((frame->flags & has_name_filter) != 0) apply_name_filters(thread, *frame);
  if (frame->flags == 0 && !frame->is_root) {
    close_while_busy(thread.hazards[0], *frame);
    return no_scope;
  }
  if (has_inputs && (frame->flags & wants_input_values) != 0) return keep_held(thread, *frame);
  return run_starts(thread, *frame, nullptr, 0);
}

}  // namespace

Opened open_general(ThreadWords& words, const Site& site, const char* function, Needs needs) {
  const std::uint64_t epoch = global_word.epoch.load();  // Pairs with the registry's publish().
  ThreadState* thread = epoch != 0 ? admit(words, epoch) : nullptr;
  if (thread == nullptr) return no_scope;
  const Busy busy(thread->hazards[0]);

  View& view = thread->view;
  std::uint32_t id = site.id.load(std::memory_order_acquire);  // Pairs with enrol_site().
  if (RECFN_DETAIL_UNLIKELY(words.ticket != epoch) || RECFN_DETAIL_UNLIKELY(view.epoch != epoch) ||
      RECFN_DETAIL_UNLIKELY(id == 0) || RECFN_DETAIL_UNLIKELY(thread->frames.has_abandoned())) {
    id = catch_up(words, epoch, site, function);
    if (id == 0) return no_scope;
  }

  const Kind kind = site.kind;
  const bool by_roots = (view.flags & samples_roots) != 0;
  std::uint64_t tree = thread->frames.top->tree;
  // Context::inside finds the tree in an async scope's frame, so each of them gets one.
  const bool is_root = by_roots && (kind == Kind::async || (tree == 0 && kind == Kind::scope));
  if (by_roots && tree == 0) tree = draw(words.random) | 1;
  const std::uint64_t chosen = choose_seats(words, *thread, kind, id, tree);

  Frame* frame = chosen != 0 || is_root ? take_frame(*thread, kind) : nullptr;
  if (frame != nullptr) {
    frame->epoch.store(epoch | Frame::general, std::memory_order_relaxed);
    frame->tree = tree;
    frame->is_root = is_root;
    frame->fields().site_id = id;
    frame->fields().kind = kind;
    frame->fields().plain = kind == Kind::scope;
    seat_observers(*frame, view, chosen);
  }
  if (by_roots && chosen == 0) park_if_tree_is_skipped(words, *thread);
  if (frame == nullptr) return no_scope;

  if (needs == Needs::more
          ? frame->flags != 0
          : needs == Needs::inputs_if_wanted && (frame->flags & wants_input_values) != 0) {
    return keep_held(*thread, *frame);
  }
  return run_starts(*thread, *frame, nullptr, 0);
}

// Where a name or an input has a co_await, GCC 12 constructs the guard's Held first of all, even if
// nothing observes. It then gets null, and can_resume() takes the frame.
Frame* take_held(ThreadWords& words) noexcept {
  Frame* frame = words.state != nullptr ? words.state->held : nullptr;
  if (RECFN_DETAIL_LIKELY(frame != nullptr)) words.state->held = frame->outer_held;
  return frame;
}

Opened start_named(Frame* frame, Value name) { return give_name(frame, name, false); }

Opened start_named_or_hold(Frame* frame, Value name) { return give_name(frame, name, true); }

Opened start(Frame* frame, const Argument* inputs, std::size_t count) {
  if (!can_resume(frame)) return no_scope;
  const Busy busy(frame->thread->hazards[0]);
  return run_starts(*frame->thread, *frame, inputs, std::min<std::size_t>(count, UINT8_MAX));
}

}  // namespace detail
RECFN_NAMESPACE_END
