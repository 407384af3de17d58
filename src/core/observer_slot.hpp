// Where a registered observer is kept. Slots are reused but never freed, so a thread may look at
// one through a stale pointer; its epochs tell whether it still holds the observer that is meant.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>

#include "core/sampler.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

// Flags that share a word with Wants.
inline constexpr std::uint32_t chooses_by_site = 1U << 16;
inline constexpr std::uint32_t has_name_filter = 1U << 17;
inline constexpr std::uint32_t has_thread_events = 1U << 18;
inline constexpr std::uint32_t samples_roots = 1U << 19;

constexpr bool takes_kind(std::uint32_t flags, Kind kind) noexcept {
  return (flags & (1U << static_cast<int>(kind))) != 0;
}

using SiteThreshold = std::atomic<std::uint64_t>;

struct alignas(64) ObserverSlot {
  enum class Stage : std::uint8_t { free, registered, stopped, destroying };

  // Read these only after announcing the slot, and finding that it still starts or ends.
  void* closure = nullptr;
  Callback start = nullptr;
  Callback end = nullptr;

  // The epoch of registration, while the observer takes starts (or ends); else `never`. Whatever a
  // thread learned in that epoch or later is thus about this observer, and no other.
  std::atomic<std::uint64_t> starts_since{never};
  std::atomic<std::uint64_t> ends_since{never};

  // Written before the two above are, and read at any time.
  std::atomic<std::uint32_t> flags{0};
  std::atomic<double> call_rate{1};
  std::atomic<std::uint64_t> root_threshold{Threshold::always};
  /// limits::sites entries. Once made, it stays with the slot.
  std::atomic<SiteThreshold*> site_table{nullptr};
  /// In the list of all slots. Set before the slot joins it.
  ObserverSlot* next = nullptr;

  // Apart from the fields that guards read, since the registry writes these at other times.
  alignas(64) ObserverSpec spec;
  std::atomic<bool> exception_reported{false};
  /// Multiplies `call_rate` in torch_op_demand(). Written under the lock.
  std::atomic<double> torch_op_rate{1};
  /// Names the observer to its handle; 0 once it is wholly gone. Written under the lock.
  std::atomic<std::uint64_t> registered_epoch{0};

  // Under the registry's lock.
  Stage stage = Stage::free;
  bool stops_in_child = false;
  /// When a callback removed it, which leaves the rest of the work to others; else 0.
  std::uint64_t left_over_since = 0;
  std::uintptr_t destroyer = 0;
  ObserverSlot* next_free = nullptr;

  // Sequentially consistent, to pair with the registry's stores under ThreadSanitizer; on x86 and
  // AArch64 that is the same instruction as an acquire.
  bool starts_in(std::uint64_t epoch) const noexcept { return starts_since.load() <= epoch; }
  bool ends_in(std::uint64_t epoch) const noexcept { return ends_since.load() <= epoch; }
};

/// An observer as a thread or a context remembers it, without keeping it alive.
struct ObserverRef {
  ObserverSlot* slot = nullptr;
  std::uint64_t registered_epoch = 0;

  bool alive() const noexcept { return slot->ends_since.load() == registered_epoch; }
  bool operator==(const ObserverRef& other) const noexcept {
    return registered_epoch == other.registered_epoch;
  }
};

}  // namespace detail
RECFN_NAMESPACE_END
