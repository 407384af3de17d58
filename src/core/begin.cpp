// Beginning a scope: choose its observers, and take a frame. From begin() on, each function takes a
// thread that is marked busy, and either frees it or hands it to the next in a tail call.
#include <recfn/runtime_site.hpp>

#include <algorithm>

#include "base/atomic_access.hpp"
#include "base/compiler.hpp"
#include "base/torch_op_cost.hpp"
#include "core/site_rates.hpp"
#include "core/site_table.hpp"
#include "core/starts.hpp"
#include "platform/static_tls.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// The two entry points. One of them can wait for a name or inputs, so their results differ.
enum class Entry : recfn_step { begin = 0, prepare = RECFN_NOT_OBSERVED };

constexpr recfn_step unobserved(Entry entry) noexcept { return static_cast<recfn_step>(entry); }

recfn_step give_up(ThreadState& thread, Entry entry) noexcept {
  mark_free(thread.hazards[0]);
  return unobserved(entry);
}

bool has_to_wait(Entry entry, const recfn_site& site, std::uint32_t flags) noexcept {
  return entry == Entry::prepare &&
         (site.naming == RECFN_NAMED_BY_CALL || site.kind == RECFN_KIND_COUNTER ||
          (flags & wants_input_values) != 0);
}

RECFN_DETAIL_NOINLINE void copy_plan(DispatchPlan& plan, Frame& frame) noexcept {
  frame.reset();
  StartedObserver* copy = frame.first;
  for (const PlannedObserver& planned : plan) {
    copy->slot.store(planned.slot, std::memory_order_relaxed);
    copy->flags = planned.flags;
    copy->weight = planned.base_weight;
    copy->parent_id = 0;
    copy = copy->next();
  }
  frame.plan_serial = plan.serial;
  base::store<base::relaxed>(frame.epoch, plan.checked_epoch);
  base::store<base::release>(frame.last, copy->previous());
}

RECFN_DETAIL_INLINE std::uint64_t parent_of(const Frame& frame,
                                            const StartedObserver& observer) noexcept {
  const Frame* around = frame.is_async() ? frame.thread->frames.top : frame.previous;
  return around->previous != nullptr ? find_parent(around, *observer.slot) : 0;
}

RECFN_DETAIL_NOINLINE Frame* start_for_each(Frame& frame, std::size_t inputs) {
  frame.set_per_observer();
  for (StartedObserver* each = frame.first; each <= frame.last; each = each->next()) {
    if ((each->flags & wants_ids) != 0) each->parent_id = parent_of(frame, *each);
  }
  return run_starts<true>(frame, inputs);
}

// Inside a tree that nobody keeps, guards need not even call the library.
RECFN_DETAIL_NOINLINE void skip_tree_unless_kept(ThreadState& thread) noexcept {
  const std::uint64_t root_draw = thread.frames.top->root_draw;
  const auto keeps = [&](const PlannedObserver& each) { return each.keeps_tree(root_draw); };
  if (root_draw == 0 || std::any_of(thread.plan.begin(), thread.plan.end(), keeps)) return;
  skip_for_a_while(thread_words(), thread.plan.epoch);
  thread_words().skips_tree = true;
}

// Each observer's weight for this call is in the plan.
RECFN_DETAIL_INLINE void take_weights(const DispatchPlan& plan, Frame& frame) noexcept {
  frame.flags = 0;
  bool all_alike = frame.mask == plan.all;
  const double weight = plan.observers[0].weight;
  for (ObserverMask left = frame.mask; left != 0; left &= left - 1) {
    const PlannedObserver& observer = plan.observers[first_of(left)];
    frame.first[first_of(left) * frames_in_chunk].weight = observer.weight;
    frame.flags |= observer.flags;
    all_alike = all_alike && observer.weight == weight;
  }
  frame.fields().weight = weight;
  frame.fields().plain = weight <= 1 && frame.call.kind() == Kind::scope;
  if (!all_alike) frame.set_per_observer();
}

// `chosen` may be empty where observers sample whole trees.
RECFN_DETAIL_INLINE Frame* take_frame(const recfn_site& site, ThreadState& thread,
                                      ObserverMask chosen, std::uint64_t root_draw) noexcept {
  DispatchPlan& plan = thread.plan;
  const auto kind = static_cast<Kind>(site.kind);
  const bool starts_tree =
      (plan.flags & samples_roots) != 0 &&
      (kind == Kind::async || (kind == Kind::scope && thread.frames.top->root_draw == 0));
  Frame* frame = nullptr;
  if (RECFN_DETAIL_LIKELY(chosen != 0) || starts_tree) {
    frame = kind == Kind::async ? thread.frames.take_async(thread) : thread.frames.push(thread);
    if (frame == nullptr) note(kind == Kind::async ? Failure::no_async_frame : Failure::no_frame);
  }
  if (RECFN_DETAIL_LIKELY(frame != nullptr)) {
    if (RECFN_DETAIL_UNLIKELY(frame->plan_serial != plan.serial)) copy_plan(plan, *frame);
    frame->fields().site_id = id_in_key(site_key(site));
    frame->fields().kind = kind;
    thread.sign(*frame);
    frame->starts_tree = starts_tree;
    frame->root_draw = root_draw;
    if (root_draw != 0 || kind > Kind::async) frame->unusual |= Frame::needs_reset;
    frame->mask = chosen;
  }
  if (RECFN_DETAIL_UNLIKELY(chosen == 0)) skip_tree_unless_kept(thread);
  if (RECFN_DETAIL_LIKELY(frame != nullptr)) take_weights(plan, *frame);
  return frame;
}

RECFN_DETAIL_INLINE recfn_step start_chosen(const recfn_site& site, Entry entry,
                                            ThreadState& thread, ObserverMask chosen,
                                            Frame* frame) {
  if (RECFN_DETAIL_UNLIKELY(frame == nullptr)) return give_up(thread, entry);
  return chosen != 0 && has_to_wait(entry, site, frame->flags) ? keep_pending(*frame)
                                                               : step_of(start(*frame));
}

RECFN_DETAIL_NOINLINE recfn_step open(const recfn_site& site, Entry entry, ThreadState& thread,
                                      ObserverMask chosen, std::uint64_t root_draw) {
  return start_chosen(site, entry, thread, chosen, take_frame(site, thread, chosen, root_draw));
}

recfn_step choose(recfn_site& site, Entry entry, ThreadState& thread);

// Has every observer work out its threshold for the site, and chooses again.
RECFN_COLD recfn_step meet_and_choose(recfn_site& site, Entry entry, ThreadState& thread) {
  DispatchPlan& plan = thread.plan;
  for (std::size_t position = 0; position < plan.size; ++position) {
    const PlannedObserver& observer = plan.observers[position];
    if (observer.site_table == nullptr) continue;
    const std::uint32_t id = id_in_key(site_key(site));
    meet_site(thread, *observer.slot, id);
    // One that has stopped cannot, and leaves the plan.
    if (observer.site_table[id].load(std::memory_order_relaxed) != Threshold::unknown) continue;
    for (ObserverMask& deciding : plan.deciding) deciding &= ~(ObserverMask{1} << position);
  }
  return choose(site, entry, thread);
}

// Of the observers that their site's rate lets through, takes out those that sample calls or trees
// and skip this one.
RECFN_DETAIL_NOINLINE recfn_step sample(recfn_site& site, Entry entry, ThreadState& thread,
                                        ObserverMask chosen, bool wanted) {
  DispatchPlan& plan = thread.plan;
  const std::uint32_t id = id_in_key(site_key(site));
  if (RECFN_DETAIL_UNLIKELY(!wanted)) mute_unless_wanted(thread, site, id);
  std::uint64_t root_draw = thread.frames.top->root_draw;
  if ((plan.flags & samples_roots) != 0 && root_draw == 0) root_draw = draw(thread.random) | 1;
  const std::uint64_t call_draw = thread.random = step_random(thread.random);
  for (ObserverMask left = chosen & plan.deciding[site.kind]; left != 0; left &= left - 1) {
    PlannedObserver& observer = plan.observers[first_of(left)];
    if (!observer.keeps_tree(root_draw) || !Threshold::passes(observer.call_threshold, call_draw)) {
      chosen ^= left & -left;
    }
  }
  return open(site, entry, thread, chosen, root_draw);
}

// All observers sample with the same draws, so that they share the cost of a sample.
RECFN_DETAIL_NOINLINE recfn_step choose(recfn_site& site, Entry entry, ThreadState& thread) {
  DispatchPlan& plan = thread.plan;
  const std::uint32_t id = id_in_key(site_key(site));
  const std::uint64_t site_draw = step_random(thread.random);
  ObserverMask chosen = plan.certain[site.kind];
  bool wanted = chosen != 0;
  for (ObserverMask left = plan.deciding[site.kind]; left != 0; left &= left - 1) {
    PlannedObserver& observer = plan.observers[first_of(left)];
    const std::uint64_t threshold = observer.site_table != nullptr
                                        ? observer.site_table[id].load(std::memory_order_relaxed)
                                        : Threshold::always;
    if (RECFN_DETAIL_UNLIKELY(threshold == Threshold::unknown))
      return meet_and_choose(site, entry, thread);
    if (threshold <= Threshold::zero) continue;
    wanted = true;
    if (site_draw > threshold) continue;
    observer.weight = observer.base_weight * Threshold::weight(threshold);
    chosen |= left & -left;
  }
  thread.random = site_draw;
  if (chosen == 0 && wanted && (plan.flags & samples_roots) == 0) return give_up(thread, entry);
  return sample(site, entry, thread, chosen, wanted);
}

// Guards that can reach the ticket have asked it already, and come only when it has run out.
RECFN_DETAIL_NOINLINE recfn_step count_down_and_enrol(recfn_site& site, const char* function,
                                                      Entry entry, ThreadState& thread) {
  if (thread.plan.counts_down) {
    ThreadWords& words = thread_words();
    if (skip_by_ticket(words, thread.plan.epoch)) return give_up(thread, entry);
    restart_countdown(words);
  }
  if (site_key(site) == 0 && !enrol_site(site, function)) return give_up(thread, entry);
  return choose(site, entry, thread);
}

// A scope inside a callback uses up its turn in the countdown, be that a skip or a sample. To drop
// only the samples would bias the calls outside.
RECFN_COLD recfn_step ignore_inside_callback(Entry entry) noexcept {
  ThreadWords& words = thread_words();
  const DispatchPlan& plan = words.state->plan;
  if (plan.counts_down && !skip_by_ticket(words, plan.epoch)) void_ticket(words);
  return unobserved(entry);
}

// `enter` goes through the very code that other calls do, which is warm.
template <class Enter>
RECFN_DETAIL_INLINE recfn_step time_entry(Entry entry, ThreadState& thread, Enter enter) {
  const std::uint16_t calls = thread.meter.start_next_round();
  recfn_step step = 0;
  {
    const TimedStep timed(thread.meter, calls);
    step = enter();
  }
  if (step != unobserved(entry)) {
    (step == RECFN_PENDING ? thread.pending : recfn_frame_of(step))->set_timed(calls);
  }
  return step;
}

RECFN_COLD recfn_step begin_timed(recfn_site& site, const char* function, Entry entry,
                                  ThreadState& thread) {
  return time_entry(entry, thread, [&] {
    return entry == Entry::begin ? step_of(recfn_begin(&site, function))
                                 : recfn_prepare(&site, function);
  });
}

// There is nothing to choose or to copy if the frame last held a call under this same, plain plan.
RECFN_DETAIL_INLINE bool is_ready(const Frame* frame, const DispatchPlan& plan) noexcept {
  return RECFN_DETAIL_LIKELY(frame != nullptr) &&
         RECFN_DETAIL_LIKELY(frame->plan_serial == plan.plain_serial);
}

RECFN_DETAIL_INLINE recfn_step start_all(const recfn_site& site, Entry entry,
                                         const DispatchPlan& plan, Frame& frame,
                                         std::int32_t site_id) {
  frame.fields().site_id = static_cast<std::uint32_t>(site_id);
  const bool waits = has_to_wait(entry, site, plan.flags);
  if (RECFN_DETAIL_LIKELY(!waits && (plan.flags & wants_ids) == 0)) {
    return step_of(run_starts<false>(frame));
  }
  frame.mask = plan.all;
  frame.flags = plan.flags;
  return waits ? keep_pending(frame) : step_of(start(frame));
}

RECFN_DETAIL_INLINE recfn_step begin(recfn_site& site, const char* function, Entry entry,
                                     ThreadState& thread) {
  if (RECFN_DETAIL_UNLIKELY(thread.is_busy())) return ignore_inside_callback(entry);
  if (RECFN_DETAIL_UNLIKELY(thread.meter.is_due()))
    return begin_timed(site, function, entry, thread);
  mark_busy(thread.hazards[0]);

  const DispatchPlan& plan = thread.plan;
  const std::int32_t key = site_key(site);
  if (RECFN_DETAIL_LIKELY(is_key_of_scope(key))) {
    if (Frame* frame = thread.frames.top->next; is_ready(frame, plan)) {
      return start_all(site, entry, plan, *(thread.frames.top = frame), key);
    }
  } else if (key != 0 && site.kind == RECFN_KIND_ASYNC &&
             is_ready(thread.frames.next_async(), plan)) {
    return start_all(site, entry, plan, thread.sign(thread.frames.pop_async()), -key);
  }
  return key == 0 || plan.counts_down ? count_down_and_enrol(site, function, entry, thread)
                                      : choose(site, entry, thread);
}

RECFN_DETAIL_NOINLINE recfn_step prepare_and_begin(recfn_site& site, const char* function,
                                                   Entry entry) {
  if (RECFN_DETAIL_UNLIKELY(
          is_marked(recfn_epoch() | latest_epoch.load(std::memory_order_relaxed)))) {
    on_marked_epoch.load()(site, function);
  }
  ThreadState* thread = prepare_thread(thread_words(), static_cast<Kind>(site.kind));
  return thread != nullptr ? begin(site, function, entry, *thread) : unobserved(entry);
}

RECFN_DETAIL_INLINE recfn_step enter(recfn_site& site, const char* function, Entry entry) {
  if constexpr (!platform::may_have_static_tls) {
    ThreadWords& words = thread_words();
    const std::uint64_t epoch = latest_epoch.load(std::memory_order_relaxed);
    // The guard could not reach the ticket.
    if (site.kind != RECFN_KIND_ASYNC && skip_by_ticket(words, epoch)) return unobserved(entry);
    if (RECFN_DETAIL_UNLIKELY(words.ready_epoch != epoch))
      return prepare_and_begin(site, function, entry);
    return begin(site, function, entry, *words.state);
  }
  const std::intptr_t offset = thread_words_offset.load(std::memory_order_relaxed);
  if (RECFN_DETAIL_UNLIKELY(platform::load_static_tls<offsetof(ThreadWords, ready_epoch)>(offset) !=
                            latest_epoch.load(std::memory_order_relaxed))) {
    return prepare_and_begin(site, function, entry);
  }
  const std::uintptr_t state = platform::load_static_tls<offsetof(ThreadWords, state)>(offset);
  return begin(site, function, entry, *reinterpret_cast<ThreadState*>(state));
}

// PyTorch has counted down for its calls, so they leave the thread's countdown as it is.
ThreadState* prepare_thread_for_torch_op(Kind kind) noexcept {
  ThreadWords& words = thread_words();
  ThreadState* thread = words.state;
  const bool is_counting = thread != nullptr && !words.disabled && thread->plan.counts_down &&
                           thread->plan.epoch == published_epoch() &&
                           words.ticket > thread->plan.epoch;
  return is_counting ? thread : prepare_thread(words, kind);
}

// The share of all of the site's calls that the observer asks for.
double rate_for_torch_op(ThreadState& thread, const PlannedObserver& observer,
                         std::uint32_t site_id) noexcept {
  if ((observer.flags & wants_torch_ops) == 0) return 0;
  if (observer.site_table == nullptr) return observer.call_rate;
  std::uint64_t threshold = observer.site_table[site_id].load(std::memory_order_relaxed);
  if (threshold == Threshold::unknown) threshold = meet_site(thread, *observer.slot, site_id);
  return threshold > Threshold::zero ? observer.call_rate / Threshold::weight(threshold) : 0;
}

RECFN_DETAIL_NOINLINE recfn_step choose_for_torch_op(recfn_site& site, ThreadState& thread,
                                                     double offered) {
  DispatchPlan& plan = thread.plan;
  std::uint64_t root_draw = thread.frames.top->root_draw;
  if ((plan.flags & samples_roots) != 0 && root_draw == 0) root_draw = draw(thread.random) | 1;
  const std::uint64_t call_draw = thread.random = step_random(thread.random);
  ObserverMask chosen = 0;
  bool has_own_weights = false;
  for (std::size_t position = 0; position < plan.size; ++position) {
    PlannedObserver& observer = plan.observers[position];
    const double rate =
        std::min(rate_for_torch_op(thread, observer, id_in_key(site_key(site))), offered);
    if (rate == 0 || !observer.keeps_tree(root_draw) ||
        !Threshold::passes(Threshold::of(rate / offered), call_draw)) {
      continue;
    }
    observer.weight = Threshold::weight(observer.root_threshold) / rate;
    has_own_weights = has_own_weights || observer.weight != observer.base_weight;
    chosen |= ObserverMask{1} << position;
  }
  Frame* frame = take_frame(site, thread, chosen, root_draw);
  if (has_own_weights) {
    // A plain call takes the weights that it finds in the plan, and in its frame.
    for (PlannedObserver& observer : plan) observer.weight = observer.base_weight;
    if (frame != nullptr) {
      frame->plan_serial = 0;
      frame->unusual |= Frame::needs_reset;
    }
  }
  return start_chosen(site, Entry::prepare, thread, chosen, frame);
}

}  // namespace

recfn_step prepare_torch_op(recfn_site& site, const char* function, double offered) {
  ThreadState* thread = prepare_thread_for_torch_op(static_cast<Kind>(site.kind));
  if (thread == nullptr || thread->is_busy()) return RECFN_NOT_OBSERVED;
  if (thread->meter.is_due()) {
    return time_entry(Entry::prepare, *thread,
                      [&] { return prepare_torch_op(site, function, offered); });
  }
  mark_busy(thread->hazards[0]);
  thread->meter.add_cycles(offered < 0.25 ? base::cycles_for_cold_torch_callback
                                          : base::cycles_for_warm_torch_callback);
  if (site_key(site) == 0 && !enrol_site(site, function, true))
    return give_up(*thread, Entry::prepare);
  const DispatchPlan& plan = thread->plan;
  const std::int32_t key = site_key(site);
  Frame* frame = thread->frames.top->next;
  if (offered >= 1 && plan.all_want_torch_ops && is_key_of_scope(key) && is_ready(frame, plan)) {
    return start_all(site, Entry::prepare, plan, *(thread->frames.top = frame), key);
  }
  return choose_for_torch_op(site, *thread, offered);
}

Frame* start(Frame& frame, std::size_t inputs) {
  if ((frame.flags & wants_ids) != 0) {
    frame.id = frame.thread->new_id();
    if (frame.first != frame.last) return start_for_each(frame, inputs);
    frame.fields().id = frame.id;
    frame.fields().parent_id = frame.first->parent_id = parent_of(frame, *frame.first);
  }
  if (inputs != 0 || frame.is(Frame::per_observer)) return start_for_each(frame, inputs);
  return run_starts<false>(frame);
}

}  // namespace detail
RECFN_NAMESPACE_END

recfn_frame* recfn_begin(recfn_site* site, const char* function) {
  using namespace recfn::detail;
  return reinterpret_cast<recfn_frame*>(enter(*site, function, Entry::begin));
}

recfn_step recfn_prepare(recfn_site* site, const char* function) {
  using namespace recfn::detail;
  return enter(*site, function, Entry::prepare);
}
