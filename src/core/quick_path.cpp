// The entry points of guards, and the case that is worth the most: one observer, and a synchronous
// scope with nothing but a constant name. Whatever else turns up goes to the general path.
#include "core/choice.hpp"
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
      dropped.reset();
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
                                                       const char* function, std::uint64_t epoch,
                                                       std::uint64_t threshold) {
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
  if (threshold != Threshold::always) {
    discard_draw(words);
    frame->weigh(Threshold::weight(threshold));
    epoch |= Frame::weighted;
  }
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

// Whether `epoch` is the current one and not 0, in one comparison: epochs only rise, or fall to 0.
RECFN_DETAIL_INLINE bool is_current(std::uint64_t epoch) noexcept {
  return RECFN_DETAIL_LIKELY(epoch > current_epoch() - 1);
}

// A sample is as quick as any other call, which keeps the library's own time out of its duration.
template <class Form>
RECFN_DETAIL_NOINLINE typename Form::Result open_sample(ThreadWords& words, const Site& site,
                                                        const char* function, std::uint64_t epoch,
                                                        std::uint64_t threshold) {
  if (skips_by_draw(words, threshold)) return Form::from(nullptr);
  if (threshold <= Threshold::zero || words.state->is_busy()) {
    return Form::general(words, site, function);
  }
  return open_quickly<Form>(words, site, function, epoch, threshold);
}

template <class Form>
RECFN_DETAIL_NOINLINE typename Form::Result open_by_site(ThreadWords& words, const Site& site,
                                                         const char* function) {
  const std::uint64_t epoch = words.by_site_epoch;
  if (!is_current(epoch)) return Form::general(words, site, function);
  const std::uint64_t threshold = threshold_of(words, site);
  if (RECFN_DETAIL_UNLIKELY(threshold != Threshold::always)) {
    return open_sample<Form>(words, site, function, epoch, threshold);
  }
  return open_quickly<Form>(words, site, function, epoch, Threshold::always);
}

template <class Form>
RECFN_DETAIL_INLINE typename Form::Result open_scope(ThreadWords& words, const Site& site,
                                                     const char* function) {
  const std::uint64_t epoch = words.sole_epoch;
  if (RECFN_DETAIL_UNLIKELY(epoch == 0)) return open_by_site<Form>(words, site, function);
  return open_quickly<Form>(words, site, function, epoch, Threshold::always);
}

// The record must be announced, and the frame's epoch checked since.
template <bool Weighted>
RECFN_DETAIL_INLINE void end_quickly(Frame& frame, Record& record) {
  try {
    record.end(record.closure, frame.call, frame.first.state);
  } catch (...) {
    return drop_after_exception(frame, "the end of");
  }
  if constexpr (Weighted) frame.reset();
  pop_quick_frame(frame);
}

RECFN_DETAIL_NOINLINE void end_sample(Frame& frame, Record& record) {
  end_quickly<true>(frame, record);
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
  return open_general(words, site, function, Needs::more);
}

void end_scope(Frame* frame) {
  ThreadState& thread = *frame->thread;
  if (RECFN_DETAIL_UNLIKELY(!thread.is_mine()) || RECFN_DETAIL_UNLIKELY(thread.is_busy())) {
    return close_general(*frame);
  }
  Record* record = frame->first.record.load(std::memory_order_relaxed);
  announce_lightly(thread.hazards[0], record);
  const std::uint64_t difference = frame->chosen_in() ^ current_epoch();
  if (RECFN_DETAIL_LIKELY(thread.frames.top == frame)) {
    if (RECFN_DETAIL_LIKELY(difference == 0)) return end_quickly<false>(*frame, *record);
    if (difference == Frame::weighted) return end_sample(*frame, *record);
  }
  withdraw(thread.hazards[0], nullptr);
  close_general(*frame);
}

}  // namespace detail
RECFN_NAMESPACE_END
