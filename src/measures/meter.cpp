#include "measures/meter.hpp"

#include <recfn/limits.hpp>

#include <algorithm>
#include <new>

#include "measures/fibers.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {
namespace {

/// By Call::thread_index(). Made when a measure is first turned on, and never freed.
std::atomic<StackMeter**> stack_meters{nullptr};

std::atomic<std::uint32_t> meters_with_cpu{0};

StackMeter** table_of_stacks() {
  constexpr std::size_t bytes = limits::threads * sizeof(void*);
  StackMeter** table = stack_meters.load();
  if (table != nullptr) return table;
  auto* fresh = static_cast<StackMeter**>(platform::allocate_pages(bytes));
  if (fresh == nullptr) throw std::bad_alloc();
  if (stack_meters.compare_exchange_strong(table, fresh)) return fresh;
  platform::free_pages(static_cast<void*>(fresh), bytes);
  return table;
}

}  // namespace

void StackMeter::take(const WaitsReading& reading, std::uint64_t now) noexcept {
  const Waits own{reading.waits.blocked - foreign.waits.blocked,
                  reading.waits.preempted - foreign.waits.preempted};
  if (own != waits) waited_at = now;
  waits = own;
  good_until = reading.good_until;
}

recfn_allocation_counts StackMeter::allocated() const noexcept {
  const recfn_allocation_counts counts = thread_allocations();
  return {counts.allocations - foreign.allocated.allocations,
          counts.bytes - foreign.allocated.bytes};
}

// Until resume(), `foreign.allocated` holds the stack's own counts. Taking either of the two from
// the thread's counts gives the other.
void set_aside(std::uint32_t index) noexcept {
  StackMeter* stack = stack_meters.load()[index];
  if (stack == nullptr) return;
  const std::uint64_t now = stack->set_aside_at = platform::Clock().ticks();
  if (stack->used.cpu) stack->take(read_waits(now), now);
  if (stack->used.allocations) stack->foreign.allocated = stack->allocated();
  // Another thread may take the index over at once.
  stack->good_until = 0;
}

void resume(std::uint32_t index) noexcept {
  StackMeter* stack = stack_meters.load()[index];
  if (stack == nullptr) return;
  if (stack->used.allocations) stack->foreign.allocated = stack->allocated();
  if (!stack->used.cpu) return;
  const platform::Clock clock;
  std::uint64_t now = clock.ticks();
  const WaitsReading reading = read_waits_before(now);
  const auto away = static_cast<std::uint64_t>(
      static_cast<double>(now - std::min(now, stack->set_aside_at)) * clock.period());
  stack->foreign.waits = {reading.waits.blocked - stack->waits.blocked - away,
                          reading.waits.preempted - stack->waits.preempted};
  stack->take(reading, now);
}

std::chrono::nanoseconds added_cost() noexcept {
  return meters_with_cpu.load() != 0 ? time_of_reading() : std::chrono::nanoseconds(0);
}

Meter::Meter(Sources sources, platform::Clock::Function clock)
    : sources_(sources), has_users_clock_(clock != nullptr), clock_(clock) {
  const auto add = [&](const std::vector<Measure>& more) {
    measures_.insert(measures_.end(), more.begin(), more.end());
  };
  if (sources.cpu) add(prepare_cpu());
  if (sources.allocations) add(prepare_allocations());
  if (measures_.empty()) return;
  stacks_ = table_of_stacks();
  meters_on.fetch_add(1);
  if (sources_.cpu) meters_with_cpu.fetch_add(1);
}

Meter::~Meter() {
  if (is_on()) meters_on.fetch_sub(1);
  if (sources_.cpu) meters_with_cpu.fetch_sub(1);
}

std::uint64_t Meter::start(const Call& call) const noexcept {
  StackMeter* stack = make_room(call);
  if (stack == nullptr) return clock_.ticks();
  Totals& at_start = *stack->at_start(call.slot());
  if (sources_.allocations) {
    stack->used.allocations = true;
    at_start.allocated = stack->allocated();
  }
  std::uint64_t now = clock_.ticks();
  if (!sources_.cpu) return now;
  if (std::uint64_t tick = built_in(now); tick >= stack->good_until) {
    const WaitsReading reading = read_waits_before(tick);
    stack->used.cpu = true;
    stack->take(reading, tick);
    if (!has_users_clock_) now = tick;
  }
  at_start.waits = stack->waits;
  return now;
}

bool Meter::end(const Call& call, std::uint64_t now) const noexcept {
  StackMeter* stack = stacks_[call.thread_index()];
  const Totals* at_start = stack != nullptr ? stack->at_start(call.slot()) : nullptr;
  if (at_start == nullptr) return false;
  if (sources_.cpu) {
    const std::uint64_t tick = built_in(now);
    if (tick >= stack->good_until) stack->take(read_waits(tick), tick);
    if (stack->waits != at_start->waits) return true;
  }
  return sources_.allocations && stack->allocated().allocations != at_start->allocated.allocations;
}

model::Amounts Meter::amounts(const Call& call, std::uint64_t ticks) const noexcept {
  StackMeter& stack = *stacks_[call.thread_index()];
  const Totals& at_start = *stack.at_start(call.slot());
  model::Amounts amounts;
  if (sources_.cpu) {
    constexpr double slack_for_rough_period = 1.01;
    amounts.of(Measure::blocked) = stack.waits.blocked - at_start.waits.blocked;
    amounts.of(Measure::preempted) = stack.waits.preempted - at_start.waits.preempted;
    amounts.wall_time() = static_cast<std::uint64_t>(
        std::min(static_cast<double>(ticks) * clock_.period() * slack_for_rough_period, 1e18));
    amounts.limit_waits();
  }
  if (sources_.allocations) {
    const recfn_allocation_counts allocated = stack.allocated();
    // The counts fall if an UncountedAllocations ends before a scope that began under it.
    const auto gain = [](std::uint64_t now, std::uint64_t before) {
      return static_cast<std::int64_t>(now - before) > 0 ? now - before : 0;
    };
    amounts.of(Measure::allocations) = gain(allocated.allocations, at_start.allocated.allocations);
    amounts.of(Measure::allocated_bytes) = gain(allocated.bytes, at_start.allocated.bytes);
  }
  return amounts;
}

StackMeter* Meter::make_room(const Call& call) const noexcept {
  StackMeter*& stack = stacks_[call.thread_index()];
  if (RECFN_DETAIL_UNLIKELY(stack == nullptr)) {
    void* page = platform::allocate_pages(sizeof(StackMeter));
    if (page == nullptr) return nullptr;
    stack = new (page) StackMeter{};
  }
  if (RECFN_DETAIL_LIKELY(stack->at_start(call.slot()) != nullptr)) return stack;
  stack->deep = static_cast<Totals*>(platform::allocate_pages(limits::depth * sizeof(Totals)));
  return stack->deep != nullptr ? stack : nullptr;
}

}  // namespace measures
RECFN_NAMESPACE_END
