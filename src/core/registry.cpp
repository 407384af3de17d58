#include "core/registry.hpp"

#include <chrono>
#include <memory>
#include <new>
#include <utility>

#include "base/atomic_access.hpp"
#include "base/bits.hpp"
#include "base/cancellation_shield.hpp"
#include "core/failures.hpp"
#include "core/quiescence.hpp"
#include "core/site_rates.hpp"
#include "core/thread_state.hpp"
#include "core/torch_ops.hpp"
#include "platform/fence.hpp"
#include "platform/fork.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// A callback may use the registry, so none must run under its lock: not for a guard in a signal
// handler, nor for one in the host's allocator.
class RegistryLock {
  const EnabledGuard unobserved_{false};
  const platform::ForkLock lock_;
};

std::atomic<bool> fence_chosen{false};

// All under the lock.
std::size_t enabled_observers = 0;
std::size_t left_overs = 0;
bool guards_enabled = true;
ObserverSlot* free_slots = nullptr;

void publish() noexcept {
  if (guards_enabled && enabled_observers > 0) return raise_epoch(true);
  base::store<base::seq_cst>(recfn_guards.epoch, 0);
  next_epoch();
}

// In a process with threads this takes milliseconds, so it is not done under the lock.
void choose_fence() noexcept {
  if (!platform::under_tsan && !platform::enable_fence_all_threads()) fences_needed.store(true);
  fence_chosen.store(true);
}

// Afterwards each thread either sees what was stored before, or has its hazard seen.
void fence_guards() noexcept {
  static std::atomic<bool> all_fence_themselves{false};
  if (platform::under_tsan || all_fence_themselves.load() || platform::fence_all_threads()) return;
  // Where the call is denied only after guards have run without fences, the best left to do is to
  // turn fences on, and to wait far longer than any CPU holds back a store.
  {
    const RegistryLock lock;
    fences_needed.store(true);
    publish();
  }
  platform::sleep_for(std::chrono::milliseconds(20));
  all_fence_themselves.store(true);
}

std::uint32_t flags_of(const ObserverSpec& spec) noexcept {
  std::uint32_t flags = spec.wants;
  if (!spec.names.empty() || !spec.excluded_names.empty())
    flags |= has_name_filter | chooses_by_site;
  if (!spec.categories.empty() || !spec.excluded_categories.empty() || spec.site_rate < 1) {
    flags |= chooses_by_site;
  }
  if (spec.on_thread_event) flags |= has_thread_events;
  if (spec.root_rate < 1) flags |= samples_roots;
  return flags;
}

bool is_registered(const ObserverRef& observer) noexcept {
  return observer.slot->registered_epoch.load() == observer.registered_epoch &&
         observer.slot->stage == ObserverSlot::Stage::registered;
}

bool switch_starts(ObserverSlot& slot, bool enabled) noexcept {
  if ((slot.starts_since.load() != never) == enabled) return false;
  slot.starts_since.store(enabled ? slot.registered_epoch.load() : never);
  enabled ? ++enabled_observers : --enabled_observers;
  return true;
}

// Destroys the closures of a stopped observer whose callbacks have all returned, unless another
// thread is at it. Then it returns false.
bool destroy(const ObserverRef& observer) noexcept {
  ObserverSlot& slot = *observer.slot;
  {
    ObserverSpec doomed;
    const RegistryLock lock;
    if (slot.registered_epoch.load() != observer.registered_epoch) return true;
    // A closure may own the observer's handle, which then comes by here again.
    if (slot.stage != ObserverSlot::Stage::stopped)
      return slot.destroyer == platform::thread_token();
    slot.stage = ObserverSlot::Stage::destroying;
    slot.destroyer = platform::thread_token();
    if (std::exchange(slot.left_over_since, 0) != 0) --left_overs;
    std::swap(doomed, slot.spec);
  }
  const RegistryLock lock;
  slot.stage = ObserverSlot::Stage::free;
  slot.registered_epoch.store(0);
  slot.next_free = std::exchange(free_slots, &slot);
  return true;
}

// Finishes what removals inside callbacks began before the last fence. It waits for none of them.
void destroy_left_overs(std::uint64_t fenced_epoch) noexcept {
  for (;;) {
    ObserverRef found;
    {
      const RegistryLock lock;
      for (ObserverSlot* slot = Registry::newest_slot(); left_overs > 0 && slot;
           slot = slot->next) {
        if (slot->left_over_since != 0 && slot->left_over_since <= fenced_epoch &&
            !is_announced(*slot)) {
          found = {slot, slot->registered_epoch.load()};
          break;
        }
      }
    }
    if (found.slot == nullptr) return;
    destroy(found);
  }
}

}  // namespace

std::atomic<ObserverSlot*> Registry::globals_[limits::global_observers];
std::atomic<std::uint32_t> Registry::occupied_{0};
std::atomic<ObserverSlot*> Registry::newest_slot_{nullptr};

ObserverSlot* Registry::next_free_slot(std::unique_ptr<ObserverSlot>& spare) noexcept {
  if (free_slots == nullptr && spare != nullptr) {
    free_slots = spare.release();
    free_slots->next = newest_slot_.load();
    newest_slot_.store(free_slots);
  }
  return free_slots;
}

std::error_code Registry::insert(ObserverSpec& spec, Reach reach, ObserverRef& added) noexcept {
  // Made outside the lock, which a fork takes while the host's hooks may hold its allocator's.
  std::unique_ptr<ObserverSlot> spare(new (std::nothrow) ObserverSlot);
  if (!fence_chosen.load()) choose_fence();
  const RegistryLock lock;
  const std::uint32_t vacant = ~occupied_.load();
  if (reach == Reach::global && vacant == 0) return Errc::too_many_global_observers;
  if (next_free_slot(spare) == nullptr) return std::make_error_code(std::errc::not_enough_memory);

  ObserverSlot& slot = *free_slots;
  const std::uint32_t flags = flags_of(spec);
  std::swap(slot.spec, spec);
  if ((flags & (chooses_by_site | wants_site_rates)) != 0 && !prepare_site_table(slot)) {
    std::swap(slot.spec, spec);
    return std::make_error_code(std::errc::not_enough_memory);
  }
  free_slots = slot.next_free;

  slot.closure = slot.spec.closure.get();
  slot.start = slot.spec.start;
  slot.end = slot.spec.end;
  slot.call_rate.store(slot.spec.call_rate < least_rate ? 0 : slot.spec.call_rate);
  slot.root_threshold.store(Threshold::of(slot.spec.root_rate));
  slot.torch_op_rate.store(1);
  slot.flags.store(flags);
  slot.exception_reported.store(false);
  slot.stage = ObserverSlot::Stage::registered;
  slot.stops_in_child = thread_words().serves_attached_tool;

  added = {&slot, next_epoch()};
  slot.registered_epoch.store(added.registered_epoch);
  slot.ends_since.store(added.registered_epoch);
  switch_starts(slot, true);
  if (reach == Reach::global) {
    const unsigned place = base::lowest_bit(vacant);
    globals_[place].store(&slot);
    occupied_.fetch_or(1U << place);
  } else {
    thread_words().state->own.add(added);
  }
  publish();
  return {};
}

ObserverHandle Registry::add(Observer& observer, Reach reach, std::error_code& error) noexcept {
  error = std::make_error_code(std::errc::not_enough_memory);
  if (observer.spec_.closure == nullptr) error = std::make_error_code(std::errc::invalid_argument);
  if (observer.spec_.closure == nullptr || !prepare_threads()) return {};
  if (reach == Reach::thread) {
    ThreadState* thread = attach_thread(thread_words());
    if (thread == nullptr) {
      if (thread_count() == limits::threads) error = Errc::too_many_threads;
      return {};
    }
    thread->own.erase_if([](const ObserverRef& own) { return !own.alive(); });
    if (thread->own.full()) {
      error = Errc::too_many_thread_observers;
      return {};
    }
  }
  ObserverRef added;
  error = insert(observer.spec_, reach, added);
  notify_torch_op_source();
  return {added.slot, added.registered_epoch};
}

void Registry::set_observer_enabled(const ObserverRef& observer, bool enabled) noexcept {
  {
    const RegistryLock lock;
    if (!is_registered(observer) || !switch_starts(*observer.slot, enabled)) return;
    publish();
  }
  notify_torch_op_source();
}

bool Registry::drain(const ObserverRef& observer, double seconds) noexcept {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  set_observer_enabled(observer, false);
  if (inside_callback()) return false;
  if (!observer.alive()) return true;
  fence_guards();

  // A start that slipped through shows as a hazard first, and then as an open scope.
  for (platform::Backoff backoff; is_announced(*observer.slot) || has_open_scope(observer);) {
    const std::chrono::duration<double> waited = Clock::now() - began;
    if (!(waited.count() < seconds) || !observer.alive()) return false;
    backoff.wait();
  }
  return true;
}

void Registry::stop(ObserverSlot& slot) noexcept {
  switch_starts(slot, false);
  slot.ends_since.store(never);
  slot.stage = ObserverSlot::Stage::stopped;
  for (std::size_t place = 0; place < limits::global_observers; ++place) {
    if (globals_[place].load() != &slot) continue;
    occupied_.fetch_and(~(1U << place));
    globals_[place].store(nullptr);
  }
  publish();
}

bool Registry::remove(const ObserverRef& observer) noexcept {
  ObserverSlot& slot = *observer.slot;
  const auto gone = [&] { return slot.registered_epoch.load() != observer.registered_epoch; };
  const auto leave_to_later_removal = [&] {
    const RegistryLock lock;
    if (!gone() && slot.stage == ObserverSlot::Stage::stopped && slot.left_over_since == 0) {
      slot.left_over_since = without_mark(latest_epoch.load());
      ++left_overs;
    }
    return false;
  };
  std::uint64_t fenced_epoch = 0;
  {
    const RegistryLock lock;
    if (gone()) return true;
    if (slot.stage == ObserverSlot::Stage::registered) stop(slot);
    fenced_epoch = without_mark(latest_epoch.load());
  }
  notify_torch_op_source();
  if (inside_callback()) return leave_to_later_removal();

  fence_guards();
  // The closures' destructors are user code, and this function must not unwind.
  const base::CancellationShield shield;
  platform::Backoff backoff;
  for (; is_announced(slot) && !gone(); backoff.wait()) {
    if (is_announced_by_idle_fiber(slot)) return leave_to_later_removal();
  }
  while (!destroy(observer)) backoff.wait();
  destroy_left_overs(fenced_epoch);
  warn_of_older_guards();
  return true;
}

void Registry::set_site_rate(const ObserverRef& observer, std::uint32_t site_id, double rate) {
  const RegistryLock lock;
  if (is_registered(observer)) detail::set_site_rate(*observer.slot, site_id, rate);
}

void Registry::set_torch_op_rate(const ObserverRef& observer, double rate) noexcept {
  {
    const RegistryLock lock;
    if (!is_registered(observer) || observer.slot->torch_op_rate.exchange(rate) == rate) return;
  }
  notify_torch_op_source();
}

void Registry::set_enabled(bool enabled) noexcept {
  {
    const RegistryLock lock;
    if (std::exchange(guards_enabled, enabled) == enabled) return;
    publish();
  }
  notify_torch_op_source();
}

void Registry::after_fork_in_child() {
  for (ObserverSlot* slot = Registry::newest_slot(); slot != nullptr; slot = slot->next) {
    // The thread that was destroying it is gone, and nobody must wait for it.
    if (slot->stage == ObserverSlot::Stage::destroying) slot->registered_epoch.store(0);
    if (slot->stage == ObserverSlot::Stage::registered && slot->stops_in_child) stop(*slot);
  }
  if (fence_chosen.load()) choose_fence();
  publish();
}

}  // namespace detail
RECFN_NAMESPACE_END
