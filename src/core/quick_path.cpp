// The entry points of guards, and the case that is worth the most: one observer, and a synchronous
// scope with nothing but a constant name. Whatever else turns up goes to the general path.
#include "core/failures.hpp"
#include "core/general_path.hpp"
#include "core/quiescence.hpp"
#include "core/thread_state.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

RECFN_DETAIL_INLINE std::uint64_t current_epoch() noexcept {
  return global_word.epoch.load(platform::under_tsan ? std::memory_order_seq_cst
                                                     : std::memory_order_relaxed);
}

RECFN_DETAIL_INLINE void pop_quick_frame(Frame& frame) noexcept {
  ThreadState& thread = *frame.thread;
  frame.first.record.store(nullptr, std::memory_order_release);  // Pairs with has_open_scope().
  thread.frames.top = frame.previous;
  withdraw(thread.hazards[0], nullptr);
}

// Call inside `catch (...)`.
__attribute__((cold, noinline)) void drop_after_exception(Frame& frame, const char* where) {
  struct Drop {
    ~Drop() {
      dropped.first.clear();
      pop_quick_frame(dropped);
    }
    Frame& dropped;
  } const drop{frame};
  absorb_exception(*frame.first.record.load(std::memory_order_relaxed), where, frame.call.name());
}

// How begin_scope and begin_or_hold give their results, and where they fall back.
struct WithoutInputs {
  using Result = Frame*;
  static Result from(Frame* frame) noexcept { return frame; }
  RECFN_DETAIL_NOINLINE static Result general(ThreadWords& words, const Site& site,
                                              const char* function) {
    return to_frame(open_general(words, site, function, Needs::nothing));
  }
};

struct WithInputs {
  using Result = Opened;
  static Result from(Frame* frame) noexcept {
    return frame != nullptr ? reinterpret_cast<Opened>(frame) : no_scope;
  }
  static Result general(ThreadWords& words, const Site& site, const char* function) {
    return open_general(words, site, function, Needs::inputs_if_wanted);
  }
};

template <class Form>
RECFN_DETAIL_NOINLINE typename Form::Result give_up(ThreadWords& words, const Site& site,
                                                    const char* function) {
  withdraw(words.state->hazards[0], nullptr);
  return Form::general(words, site, function);
}

// `epoch` was read before anything else, so if a signal handler has changed the view since, the
// check against the global epoch fails.
template <class Form>
RECFN_DETAIL_INLINE typename Form::Result open_quickly(ThreadWords& words, const Site& site,
                                                       const char* function, std::uint64_t epoch) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  ThreadState& thread = *words.state;
  if (RECFN_DETAIL_UNLIKELY(thread.is_busy())) return Form::from(nullptr);
  Record* record = thread.sole;
  announce_lightly(thread.hazards[0], record);

  Frame* frame = thread.frames.top->next;
  if (RECFN_DETAIL_UNLIKELY(current_epoch() != epoch)) return give_up<Form>(words, site, function);
  if (RECFN_DETAIL_UNLIKELY(frame == nullptr)) return give_up<Form>(words, site, function);
  const std::uint32_t id = site.id.load(std::memory_order_acquire);  // Pairs with enrol_site().
  if (RECFN_DETAIL_UNLIKELY(id == 0)) return give_up<Form>(words, site, function);
  thread.frames.top = frame;
  frame->fields().site_id = id;
  frame->epoch.store(epoch, std::memory_order_relaxed);
  frame->first.record.store(record, std::memory_order_release);  // Pairs with has_open_scope().
  try {
    record->start(record->closure, frame->call, frame->first.state);
  } catch (...) {
    drop_after_exception(*frame, "the start of");
    return Form::from(nullptr);
  }
  withdraw(frame->thread->hazards[0], nullptr);
  return Form::from(frame);
}

// The site's threshold if one observer chooses by site, else Threshold::unknown.
RECFN_DETAIL_INLINE std::uint64_t sole_threshold(const ThreadWords& words, const Site& site,
                                                 std::uint64_t epoch) noexcept {
  if (RECFN_DETAIL_UNLIKELY(epoch != current_epoch()) || RECFN_DETAIL_UNLIKELY(epoch == 0)) {
    return Threshold::unknown;
  }
  const std::uint32_t id = site.id.load(std::memory_order_relaxed);
  return words.state->sole_site_table[id].load(std::memory_order_relaxed);
}

// Uses up a draw only if it skips the call. Otherwise the general path makes the same draw again.
RECFN_DETAIL_INLINE bool skips(ThreadWords& words, std::uint64_t threshold) noexcept {
  const std::uint64_t drawn = step_random(words.random);
  if (RECFN_DETAIL_UNLIKELY(drawn < threshold) ||
      RECFN_DETAIL_UNLIKELY(threshold == Threshold::unknown)) {
    return false;
  }
  words.random = drawn;
  return true;
}

template <class Form>
RECFN_DETAIL_NOINLINE typename Form::Result open_for_site(ThreadWords& words, const Site& site,
                                                          const char* function,
                                                          std::uint64_t epoch) {
  return open_quickly<Form>(words, site, function, epoch);
}

template <class Form>
RECFN_DETAIL_NOINLINE typename Form::Result open_by_site(ThreadWords& words, const Site& site,
                                                         const char* function) {
  const std::uint64_t epoch = words.by_site_epoch;
  const std::uint64_t threshold = sole_threshold(words, site, epoch);
  if (RECFN_DETAIL_UNLIKELY(threshold == Threshold::always))
    return open_for_site<Form>(words, site, function, epoch);
  if (RECFN_DETAIL_LIKELY(skips(words, threshold))) return Form::from(nullptr);
  return Form::general(words, site, function);
}

template <class Form>
RECFN_DETAIL_INLINE typename Form::Result open_scope(ThreadWords& words, const Site& site,
                                                     const char* function) {
  const std::uint64_t epoch = words.sole_epoch;
  if (RECFN_DETAIL_UNLIKELY(epoch == 0)) return open_by_site<Form>(words, site, function);
  return open_quickly<Form>(words, site, function, epoch);
}

}  // namespace

Frame* begin_scope(ThreadWords& words, const Site& site, const char* function) {
  return open_scope<WithoutInputs>(words, site, function);
}

Frame* begin_any(ThreadWords& words, const Site& site, const char* function) {
  return WithoutInputs::general(words, site, function);
}

Opened begin_or_hold(ThreadWords& words, const Site& site, const char* function) {
  if (site.kind != Kind::scope || words.state == nullptr || words.state->sole_wants_inputs) {
    return WithInputs::general(words, site, function);
  }
  return open_scope<WithInputs>(words, site, function);
}

Opened hold(ThreadWords& words, const Site& site, const char* function) noexcept {
  const std::uint64_t threshold = sole_threshold(words, site, words.by_site_epoch);
  if (threshold != Threshold::always && skips(words, threshold)) return no_scope;
  return open_general(words, site, function, Needs::more);
}

void end_scope(Frame* frame) {
  ThreadState& thread = *frame->thread;
  if (RECFN_DETAIL_UNLIKELY(!thread.is_mine()) || RECFN_DETAIL_UNLIKELY(thread.is_busy())) {
    return close_general(*frame);
  }
  Record* record = frame->first.record.load(std::memory_order_relaxed);
  announce_lightly(thread.hazards[0], record);
  // No epoch equals that of a general frame.
  if (RECFN_DETAIL_UNLIKELY(frame->chosen_in() != current_epoch()) ||
      RECFN_DETAIL_UNLIKELY(thread.frames.top != frame)) {
    withdraw(thread.hazards[0], nullptr);
    return close_general(*frame);
  }
  try {
    record->end(record->closure, frame->call, frame->first.state);
  } catch (...) {
    return drop_after_exception(*frame, "the end of");
  }
  pop_quick_frame(*frame);
}

}  // namespace detail
RECFN_NAMESPACE_END
