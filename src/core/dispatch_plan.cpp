#include "core/dispatch_plan.hpp"

#include <algorithm>

#include "core/failures.hpp"
#include "core/quiescence.hpp"
#include "core/registry.hpp"
#include "core/thread_state.hpp"
#include "platform/background_thread.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// A slot may be reused while it is read. What is read is then wrong but harmless: its observer
// fails the check that precedes each callback, and the epoch has moved on.
void add_if_enabled(DispatchPlan& plan, const ObserverRef& observer) noexcept {
  const std::uint64_t since = observer.registered_epoch;
  ObserverSlot& slot = *observer.slot;
  if (since > plan.epoch || slot.starts_since.load() != since) return;
  PlannedObserver* place = std::find_if(plan.begin(), plan.end(), [&](const auto& earlier) {
    return earlier.registered_epoch >= since;
  });
  if (place != plan.end() && place->registered_epoch == since) return;
  std::move_backward(place, plan.end(), plan.end() + 1);
  ++plan.size;

  *place = {&slot, since, slot.flags.load(), slot.call_rate.load()};
  place->root_threshold = slot.root_threshold.load();
  if ((place->flags & chooses_by_site) != 0) place->site_table = slot.site_table.load();
}

void plan_sampling(DispatchPlan& plan) noexcept {
  double highest_rate = 0;
  plan.flags = 0;
  plan.all_want_torch_ops = true;
  for (const PlannedObserver& observer : plan) {
    plan.flags |= observer.flags;
    if ((observer.flags & wants_torch_ops) == 0) plan.all_want_torch_ops = false;
    highest_rate = std::max(highest_rate, observer.call_rate);
  }
  // With a root to detect, every call has to come by.
  const double ticket_rate = (plan.flags & samples_roots) != 0 ? 1 : highest_rate;
  plan.counts_down = ticket_rate < 1;
  plan.countdown = SkipDistribution(ticket_rate);

  for (int kind = 0; kind < 4; ++kind) plan.certain[kind] = plan.deciding[kind] = 0;
  for (std::size_t position = 0; position < plan.size; ++position) {
    PlannedObserver& observer = plan.observers[position];
    if (observer.call_rate == 0) continue;
    observer.call_threshold = Threshold::of(observer.call_rate / ticket_rate);
    observer.base_weight = observer.weight =
        Threshold::weight(observer.root_threshold) / observer.call_rate;
    const bool decides = observer.call_rate < ticket_rate ||
                         (observer.flags & (chooses_by_site | samples_roots)) != 0;
    for (int kind = 0; kind < 4; ++kind) {
      if (!takes_kind(observer.flags, static_cast<Kind>(kind))) continue;
      (decides ? plan.deciding : plan.certain)[kind] |= ObserverMask{1} << position;
    }
  }
  plan.all = plan.size != 0 ? ~ObserverMask{0} >> (most_observers - plan.size) : 0;
  const bool is_plain = !plan.counts_down && (plan.flags & samples_roots) == 0 &&
                        plan.certain[RECFN_KIND_SCOPE] == plan.all;
  ++plan.serial;
  plan.plain_serial = is_plain ? plan.serial : never;
}

}  // namespace

void update_plan(ThreadWords& words, std::uint64_t epoch) noexcept {
  ThreadState& thread = *words.state;
  DispatchPlan& plan = thread.plan;
  if (plan.epoch == epoch) return;
  void_ticket(words);
  plan.epoch = epoch;
  plan.checked_epoch = guards_need_fences() ? epoch + 1 : epoch;
  plan.size = 0;
  Registry::for_each_global([&](ObserverSlot& slot) {
    add_if_enabled(plan, {&slot, slot.starts_since.load()});
  });
  for (const ObserverRef& observer : thread.own) add_if_enabled(plan, observer);
  if (thread.context != nullptr) {
    for (const ObserverRef& observer : thread.context->observers) add_if_enabled(plan, observer);
  }
  plan_sampling(plan);
  thread.meter.set_running((plan.flags & wants_overhead) != 0);
}

// The distribution has no memory, so a countdown that is too long for a ticket is cut, and drawn
// afresh when the ticket has run out.
void restart_countdown(ThreadWords& words) noexcept {
  const DispatchPlan& plan = words.state->plan;
  const std::uint64_t skips = plan.countdown(words.random);
  if (skips >= longest_countdown) return skip_for_a_while(words, plan.epoch);
  set_ticket(words, plan.epoch + skips);
  words.ready_epoch = plan.epoch;
}

ThreadState* prepare_thread(ThreadWords& words, Kind kind) noexcept {
  const std::uint64_t epoch = published_epoch();
  if (epoch == 0) return nullptr;
  if (words.ready_epoch == epoch) return words.state;
  // Context::inside finds the tree in an async scope's frame, so even a skipped one gets a frame.
  const bool needs_frame = words.skips_tree && kind == Kind::async;
  if (!needs_frame && skip_by_ticket(words, epoch)) return nullptr;
  if (words.disabled || (words.state == nullptr && !Registry::has_globals())) {
    words.skips_tree = false;
    skip_for_a_while(words, epoch);
    return nullptr;
  }
  ThreadState* thread = attach_thread(words);
  if (thread == nullptr) note(Failure::no_thread_state);
  if (thread == nullptr || thread->is_busy()) return nullptr;

  const Busy busy(thread->hazards[0]);
  platform::BackgroundThread::resume_all();
  thread->remove_abandoned();
  update_plan(words, epoch);
  if (words.random == 0) words.random = platform::entropy();
  thread->random = draw(words.random);
  words.skips_tree = false;
  restart_countdown(words);
  return thread;
}

void set_ticket(ThreadWords& words, std::uint64_t ticket) noexcept {
  if (words.state != nullptr) words.state->meter.add_skipped(words.full_ticket - words.ticket);
  words.ticket = words.full_ticket = ticket;
}

// Not 0: a guard that this interrupts may still take one off.
void void_ticket(ThreadWords& words) noexcept {
  words.ready_epoch = 0;
  words.skips_tree = false;
  set_ticket(words, epoch_step);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

}  // namespace detail
RECFN_NAMESPACE_END
