// Opening a scope: choose its observers, wait for its name and inputs, and run the starts.
#include <algorithm>

#include "core/failures.hpp"
#include "core/general_path.hpp"
#include "core/quiescence.hpp"
#include "core/registry.hpp"
#include "core/site_rates.hpp"
#include "core/site_table.hpp"
#include "core/text.hpp"
#include "core/thread_state.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// The quick path leaves a winning draw for us to make again. If we have no use for it, it must not
// fall to the next call.
void discard_draw(ThreadWords& words) noexcept { words.random = step_random(words.random); }

// Decides on one call for each seat. A frame is taken only once something is to go in it.
class Chooser {
 public:
  Chooser(ThreadWords& words, const Site& site, const char* function) noexcept
      : words_(words),
        thread_(*words.state),
        view_(thread_.view),
        site_(site),
        function_(function) {}

  RECFN_DETAIL_INLINE Frame* choose() noexcept {
    const bool by_roots = (view_.flags & samples_roots) != 0;
    tree_ = thread_.frames.top->tree;
    const bool new_tree = by_roots && tree_ == 0;
    if (new_tree) tree_ = draw(words_.random) | 1;

    std::uint64_t countdown = longest_countdown;
    for (Seat& seat : view_) {
      if (seat.skip > 0) {
        --seat.skip;
      } else {
        seat.skip = seat.next_skip(words_.random);
        consider(seat);
      }
      countdown = std::min(countdown, seat.skip);
    }
    if (RECFN_DETAIL_UNLIKELY(by_roots)) {
      if (new_tree && site_.kind <= Kind::async && take_frame()) frame_->is_root = true;
      countdown = 0;  // Any call may be a root.
    }
    renew_ticket(countdown);
    if (RECFN_DETAIL_UNLIKELY(by_roots)) park_if_tree_is_skipped();

    if (frame_ != nullptr) frame_->entry_count.store(chosen_, std::memory_order_release);
    if (RECFN_DETAIL_UNLIKELY(failed_)) note(failure_);
    return frame_;
  }

 private:
  RECFN_DETAIL_INLINE void consider(const Seat& seat) noexcept {
    if ((seat.flags & (1U << static_cast<int>(site_.kind))) == 0) return discard_draw(words_);
    double weight = seat.next_skip.weight();
    if (RECFN_DETAIL_UNLIKELY((seat.flags & (samples_roots | has_site_table)) != 0)) {
      if (!seat.keeps_tree(tree_)) return;
      const std::uint64_t threshold = site_threshold(seat);
      if (threshold != Threshold::always) {
        words_.random = step_random(words_.random);
        if (!Threshold::passes(threshold, words_.random)) return;
      }
      weight *= Threshold::weight(seat.root_threshold) * Threshold::weight(threshold);
    }
    if (!take_frame()) return;

    Entry& entry = frame_->entry(chosen_++);
    entry.weight = weight;
    entry.parent_id = 0;
    entry.flags = seat.flags;
    entry.record.store(seat.record, std::memory_order_release);  // Pairs with has_open_scope().
    frame_->flags |= seat.flags;
  }

  std::uint64_t site_threshold(const Seat& seat) noexcept {
    if ((seat.flags & has_site_table) == 0) return Threshold::always;
    const std::uint32_t id = site_id();
    if (id == 0) return Threshold::filtered;
    std::uint64_t threshold = seat.site_table[id].load(std::memory_order_relaxed);
    if (threshold == Threshold::unknown) {
      announce(thread_.hazards[0], seat.record);
      if (seat.record->starts_in(view_.epoch)) threshold = resolve_site(*seat.record, id);
      withdraw(thread_.hazards[0], busy_mark());
    }
    return threshold;
  }

  RECFN_DETAIL_INLINE std::uint32_t site_id() noexcept {
    std::uint32_t id = site_.id.load(std::memory_order_acquire);  // Pairs with enrol_site().
    if (RECFN_DETAIL_UNLIKELY(id == 0) && !failed_) {
      id = enrol_site(site_, function_);
      if (id == 0) fail(Failure::no_site);
    }
    return id;
  }

  RECFN_DETAIL_INLINE bool take_frame() noexcept {
    if (frame_ != nullptr) return true;
    const std::uint32_t id = site_id();
    if (RECFN_DETAIL_UNLIKELY(failed_)) return false;
    const bool async = site_.kind == Kind::async;
    frame_ = async ? thread_.frames.take_async(thread_) : thread_.frames.push(thread_);
    if (RECFN_DETAIL_UNLIKELY(frame_ == nullptr)) {
      fail(async ? Failure::no_async_frame : Failure::no_frame);
      return false;
    }
    frame_->epoch.store(view_.epoch | Frame::general, std::memory_order_relaxed);
    frame_->tree = tree_;
    frame_->fields().site_id = id;
    frame_->fields().kind = site_.kind;
    return true;
  }

  RECFN_DETAIL_INLINE void renew_ticket(std::uint64_t countdown) noexcept {
    if (countdown > 0) {
      for (Seat& seat : view_) seat.skip -= countdown;
    }
    view_.countdown = countdown;
    words_.ticket = view_.epoch + countdown;
  }

  // Inside a tree that nobody keeps, guards need not even call the library.
  void park_if_tree_is_skipped() noexcept {
    if (thread_.frames.top->tree != tree_) return;
    for (const Seat& seat : view_) {
      if (seat.keeps_tree(tree_)) return;
    }
    view_.parked_tree = tree_;
    words_.ticket = view_.epoch + longest_countdown;
  }

  void fail(Failure failure) noexcept {
    failed_ = true;
    failure_ = failure;
  }

  ThreadWords& words_;
  ThreadState& thread_;
  View& view_;
  const Site& site_;
  const char* function_;
  Frame* frame_ = nullptr;
  std::uint64_t tree_ = 0;
  std::uint32_t chosen_ = 0;
  bool failed_ = false;
  Failure failure_ = Failure::no_frame;
};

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
    if (thread->view.countdown > 0) void_ticket(words);
    if (words.by_site_epoch != 0) discard_draw(words);
    return nullptr;
  }
  return thread;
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
}

RECFN_DETAIL_INLINE void start_entry(Hazard& hazard, Frame& frame, Entry& entry,
                                     const Argument* inputs, std::size_t count) {
  Record* record = entry.record.load(std::memory_order_relaxed);
  if (record == nullptr) return;
  announce(hazard, record);
  if (RECFN_DETAIL_UNLIKELY(!record->starts_in(frame.chosen_in()))) return entry.clear();

  const bool shown = (entry.flags & wants_input_values) != 0 || frame.call.kind() == Kind::counter;
  frame.present(entry, inputs, shown ? count : 0, 0);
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
  const std::uint32_t size = frame.size();
  std::uint32_t i = 0;
  try {
    for (; i < size; ++i) start_entry(thread.hazards[0], frame, frame.entry(i), inputs, count);
  } catch (...) {
    // The thread is being cancelled, and no guard owns the frame yet.
    for (; i < size; ++i) frame.entry(i).clear();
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

  if (RECFN_DETAIL_UNLIKELY(thread->frames.has_abandoned())) {
    thread->remove_abandoned();
    void_ticket(words);
  }
  if (RECFN_DETAIL_UNLIKELY(words.ticket != epoch || thread->view.epoch != epoch)) {
    restart_view(words, epoch);
  }
  Frame* frame = Chooser(words, site, function).choose();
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
