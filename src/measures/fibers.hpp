// Keeps what other fibers do out of the scopes of one that is set aside. Its time meanwhile counts
// as blocked.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstdint>

RECFN_NAMESPACE_BEGIN
namespace measures {

struct StackMeter;

/// By Call::thread_index(). Null until a measure is first turned on, and then never freed.
inline std::atomic<StackMeter**> stack_meters{nullptr};

void set_aside(StackMeter* stack) noexcept;
void resume(StackMeter* stack) noexcept;

/// The calling thread gives up the scopes of this index.
inline void on_set_aside(std::uint32_t index) noexcept {
  // Pairs with the exchange that makes the table.
  if (StackMeter** stacks = stack_meters.load(std::memory_order_acquire)) set_aside(stacks[index]);
}

/// The calling thread takes over the open scopes of this index.
inline void on_resume(std::uint32_t index) noexcept {
  if (StackMeter** stacks = stack_meters.load(std::memory_order_acquire)) resume(stacks[index]);
}

}  // namespace measures
RECFN_NAMESPACE_END
