#include "measures/meter.hpp"

#include <recfn/limits.hpp>

#include <algorithm>
#include <iterator>
#include <new>

#include "measures/fibers.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace measures {
namespace {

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

// Between the two calls, `foreign` holds the stack's own totals. Either way, taking it from the
// thread's totals gives the other.
void exchange_foreign_and_own(StackMeter& stack, std::uint64_t now) noexcept {
  if (stack.used.cpu) {
    stack.reading = read_waits(now);
    stack.foreign.waits = stack.waits();
  }
  if (stack.used.allocations) stack.foreign.allocated = stack.allocated();
}

}  // namespace

void set_aside(StackMeter* stack) noexcept {
  if (stack == nullptr) return;
  stack->set_aside_at = platform::Clock().ticks();
  exchange_foreign_and_own(*stack, stack->set_aside_at);
  // Another thread may take the index over at once.
  stack->reading.good_until = 0;
}

void resume(StackMeter* stack) noexcept {
  if (stack == nullptr) return;
  const platform::Clock clock;
  const std::uint64_t now = clock.ticks();
  const std::uint64_t away = now - std::min(now, stack->set_aside_at);
  stack->foreign.waits.blocked +=
      static_cast<std::uint64_t>(static_cast<double>(away) * clock.period());
  exchange_foreign_and_own(*stack, now);
}

Meter::Meter(Sources sources, platform::Clock::Function clock)
    : sources_(sources), users_clock_(clock != nullptr ? ~std::uint64_t{0} : 0), clock_(clock) {
  const auto add = [&](const std::vector<Measure>& more) {
    measures_.insert(measures_.end(), more.begin(), more.end());
  };
  if (sources.cpu) add(prepare_cpu());
  if (sources.allocations) add(prepare_allocations());
  if (!measures_.empty()) stacks_ = table_of_stacks();
}

model::Amounts Meter::amounts(const Call& call, std::uint64_t ticks) const noexcept {
  const StackMeter& stack = *stacks_[call.thread_index()];
  const Totals& at_start = stack.at_start[call.slot()];
  model::Amounts amounts;
  if (sources_.cpu) {
    constexpr double slack_for_rough_period = 1.01;
    const Waits waits = stack.waits();
    amounts.of(Measure::blocked) = waits.blocked - at_start.waits.blocked;
    amounts.of(Measure::preempted) = waits.preempted - at_start.waits.preempted;
    amounts.wall_time() = static_cast<std::uint64_t>(
        std::min(static_cast<double>(ticks) * clock_.period() * slack_for_rough_period, 1e18));
    amounts.limit_waits();
  }
  if (sources_.allocations) {
    const recfn_allocation_counts allocated = stack.allocated();
    amounts.of(Measure::allocations) = allocated.allocations - at_start.allocated.allocations;
    amounts.of(Measure::allocated_bytes) = allocated.bytes - at_start.allocated.bytes;
  }
  return amounts;
}

StackMeter* Meter::make_room(const Call& call) const noexcept {
  StackMeter*& stack = stacks_[call.thread_index()];
  if (stack == nullptr) {
    void* page = platform::allocate_pages(sizeof(StackMeter));
    if (page == nullptr) return nullptr;
    stack = new (page) StackMeter{};
    stack->at_start = stack->first_slots;
    stack->slots = std::size(stack->first_slots);
  }
  if (call.slot() < stack->slots) return stack;
  auto* all = static_cast<Totals*>(platform::allocate_pages(limits::depth * sizeof(Totals)));
  if (all == nullptr) return nullptr;
  std::copy_n(stack->at_start, stack->slots, all);
  stack->at_start = all;
  stack->slots = limits::depth;
  return stack;
}

std::uint64_t Meter::read_before(StackMeter& stack, std::uint64_t now) const noexcept {
  stack.used.cpu = true;
  std::uint64_t own_now = users_clock_ != 0 ? platform::Clock().ticks() : now;
  stack.reading = read_waits_before(own_now);
  return users_clock_ != 0 ? now : own_now;
}

void Meter::read(StackMeter& stack, std::uint64_t now) const noexcept {
  stack.reading = read_waits(users_clock_ != 0 ? platform::Clock().ticks() : now);
}

}  // namespace measures
RECFN_NAMESPACE_END
