#include "core/registry.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "core/quiescence.hpp"
#include "core/site_rates.hpp"
#include "core/thread_state.hpp"
#include "platform/fence.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// Constant-initialised and never destroyed, so it serves static constructors and destructors.
union RegistryState {
  constexpr RegistryState() : mutex() {}
  ~RegistryState() {}  // Leaves the mutex alone.
  std::mutex mutex;
} registry;

// A callback may use the registry, so none must run under its lock: not for a guard in a signal
// handler, nor for one in the host's allocator.
class RegistryLock {
  const EnabledGuard unobserved_{false};
  const std::lock_guard<std::mutex> lock_{registry.mutex};
};

// All under the lock.
std::uint64_t latest_epoch = 0;
std::size_t enabled_observers = 0;
std::size_t left_overs = 0;
bool guards_enabled = true;
bool fence_chosen = false;
Record* all_records = nullptr;
Record* free_records = nullptr;

void publish() noexcept {
  latest_epoch += epoch_step;
  global_word.epoch.store(guards_enabled && enabled_observers > 0 ? latest_epoch : 0);
}

void choose_fence() noexcept {
  fence_chosen = true;
  if (!platform::under_tsan && !platform::enable_fence_all_threads()) fences_needed.store(true);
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
  if (!spec.names.empty()) flags |= has_name_filter | has_site_table;
  if (!spec.categories.empty() || (flags & wants_site_rates) != 0) flags |= has_site_table;
  if (spec.on_thread_event) flags |= has_thread_events;
  if (spec.call_rate < 1) flags |= samples_calls;
  if (spec.root_rate < 1) flags |= samples_roots;
  return flags;
}

Record* next_free_record(std::unique_ptr<Record>& spare) noexcept {
  if (free_records == nullptr && spare != nullptr) {
    free_records = spare.release();
    free_records->next = std::exchange(all_records, free_records);
  }
  return free_records;
}

bool is_registered(const ObserverRef& observer) noexcept {
  return observer.record->born.load() == observer.born &&
         observer.record->stage == Record::Stage::registered;
}

bool switch_starts(Record& record, bool enabled) noexcept {
  if ((record.starts_since.load() != never) == enabled) return false;
  record.starts_since.store(enabled ? record.born.load() : never);
  enabled ? ++enabled_observers : --enabled_observers;
  return true;
}

// Destroys the closures of a stopped observer whose callbacks have all returned, unless another
// thread is at it. Then it returns false.
bool destroy(const ObserverRef& observer) noexcept {
  Record& record = *observer.record;
  {
    ObserverSpec doomed;
    const RegistryLock lock;
    if (record.born.load() != observer.born) return true;
    // A closure may own the observer's handle, which then comes by here again.
    if (record.stage != Record::Stage::stopped) return record.destroyer == platform::thread_token();
    record.stage = Record::Stage::destroying;
    record.destroyer = platform::thread_token();
    if (std::exchange(record.left_over_since, 0) != 0) --left_overs;
    std::swap(doomed, record.spec);
  }
  const RegistryLock lock;
  record.stage = Record::Stage::free;
  record.born.store(0);
  record.next_free = std::exchange(free_records, &record);
  return true;
}

// Finishes what removals inside callbacks began before the last fence. It waits for none of them.
void destroy_left_overs(std::uint64_t fenced_epoch) noexcept {
  for (;;) {
    ObserverRef found;
    {
      const RegistryLock lock;
      for (Record* record = all_records; left_overs > 0 && record; record = record->next) {
        if (record->left_over_since != 0 && record->left_over_since <= fenced_epoch &&
            !is_announced(*record)) {
          found = {record, record->born.load()};
          break;
        }
      }
    }
    if (found.record == nullptr) return;
    destroy(found);
  }
}

}  // namespace

std::atomic<Record*> Registry::globals_[limits::global_observers];
std::atomic<std::uint32_t> Registry::occupied_{0};

std::error_code Registry::insert(ObserverSpec& spec, Reach reach, ObserverRef& added) noexcept {
  // Made outside the lock, which a fork takes while the host's hooks may hold its allocator's.
  std::unique_ptr<Record> spare(new (std::nothrow) Record);
  const RegistryLock lock;
  const std::uint32_t vacant = ~occupied_.load();
  if (reach == Reach::global && vacant == 0) return Errc::too_many_global_observers;
  if (next_free_record(spare) == nullptr) return std::make_error_code(std::errc::not_enough_memory);
  if (!fence_chosen) choose_fence();

  Record& record = *free_records;
  const std::uint32_t flags = flags_of(spec);
  std::swap(record.spec, spec);
  if ((flags & has_site_table) != 0 && !prepare_site_table(record)) {
    std::swap(record.spec, spec);
    return std::make_error_code(std::errc::not_enough_memory);
  }
  free_records = record.next_free;

  record.closure = record.spec.closure.get();
  record.start = record.spec.start;
  record.end = record.spec.end;
  record.call_rate.store(record.spec.call_rate);
  record.root_threshold.store(Threshold::of(record.spec.root_rate));
  record.flags.store(flags);
  record.exception_reported.store(false);
  record.stage = Record::Stage::registered;

  added = {&record, latest_epoch + epoch_step};
  record.born.store(added.born);
  record.ends_since.store(added.born);
  switch_starts(record, true);
  if (reach == Reach::global) {
    const int slot = __builtin_ctz(vacant);
    globals_[slot].store(&record);
    occupied_.fetch_or(1U << slot);
  } else {
    thread_words.state->own.add(added);
  }
  publish();
  return {};
}

ObserverHandle Registry::add(Observer& observer, Reach reach, std::error_code& error) noexcept {
  error = std::make_error_code(std::errc::not_enough_memory);
  if (observer.spec_.closure == nullptr) error = std::make_error_code(std::errc::invalid_argument);
  if (observer.spec_.closure == nullptr || !prepare_threads()) return {};
  if (reach == Reach::thread) {
    ThreadState* thread = attach_thread(thread_words);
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
  return {added.record, added.born};
}

void Registry::set_observer_enabled(const ObserverRef& observer, bool enabled) noexcept {
  const RegistryLock lock;
  if (is_registered(observer) && switch_starts(*observer.record, enabled)) publish();
}

bool Registry::drain(const ObserverRef& observer, double seconds) noexcept {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  set_observer_enabled(observer, false);
  if (inside_callback()) return false;
  if (!observer.alive()) return true;
  fence_guards();

  // A start that slipped through shows as a hazard first, and then as an open scope.
  for (platform::Backoff backoff; is_announced(*observer.record) || has_open_scope(observer);) {
    const std::chrono::duration<double> waited = Clock::now() - began;
    if (!(waited.count() < seconds) || !observer.alive()) return false;
    backoff.wait();
  }
  return true;
}

void Registry::stop(Record& record) noexcept {
  switch_starts(record, false);
  record.ends_since.store(never);
  record.stage = Record::Stage::stopped;
  for (std::size_t slot = 0; slot < limits::global_observers; ++slot) {
    if (globals_[slot].load() != &record) continue;
    occupied_.fetch_and(~(1U << slot));
    globals_[slot].store(nullptr);
  }
  publish();
}

bool Registry::remove(const ObserverRef& observer) noexcept {
  Record& record = *observer.record;
  const auto gone = [&] { return record.born.load() != observer.born; };
  std::uint64_t fenced_epoch = 0;
  {
    const RegistryLock lock;
    if (gone()) return true;
    const bool first = record.stage == Record::Stage::registered;
    if (first) stop(record);
    if (inside_callback()) {
      if (first) {
        record.left_over_since = latest_epoch;
        ++left_overs;
      }
      return false;
    }
    fenced_epoch = latest_epoch;
  }

  fence_guards();
  // The closures' destructors are user code, and this function must not unwind.
  const platform::CancellationShield shield;
  platform::Backoff backoff;
  while (is_announced(record) && !gone()) backoff.wait();
  while (!destroy(observer)) backoff.wait();
  destroy_left_overs(fenced_epoch);
  return true;
}

void Registry::set_site_rate(const ObserverRef& observer, std::uint32_t site_id, double rate) {
  const RegistryLock lock;
  if (is_registered(observer)) detail::set_site_rate(*observer.record, site_id, rate);
}

void Registry::set_enabled(bool enabled) noexcept {
  prepare_threads();  // For the fork hooks, which guard the lock.
  const RegistryLock lock;
  if (std::exchange(guards_enabled, enabled) != enabled) publish();
}

void Registry::before_fork() { registry.mutex.lock(); }

void Registry::after_fork_in_parent() { registry.mutex.unlock(); }

void Registry::after_fork_in_child() {
  for (Record* record = all_records; record != nullptr; record = record->next) {
    // The thread that was destroying it is gone, and nobody must wait for it.
    if (record->stage == Record::Stage::destroying) record->born.store(0);
  }
  if (fence_chosen) choose_fence();
  publish();
  registry.mutex.unlock();
}

}  // namespace detail
RECFN_NAMESPACE_END
