// A registered observer. Records are reused but never freed, so a thread may look at one through a
// stale pointer; the epochs in it tell whether it is still the observer that the thread means.
#pragma once

#include <recfn/observer.hpp>

#include <atomic>
#include <cstdint>

#include "core/sampler.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// What the global epoch rises by. The bits below it hold a thread's countdown.
inline constexpr std::uint64_t epoch_step = std::uint64_t{1} << 14;
inline constexpr std::uint64_t longest_countdown = epoch_step - 1;

// Flags that share a word with Wants.
inline constexpr std::uint32_t has_site_table = 1U << 16;
inline constexpr std::uint32_t has_name_filter = 1U << 17;
inline constexpr std::uint32_t has_thread_events = 1U << 18;
inline constexpr std::uint32_t samples_roots = 1U << 19;
inline constexpr std::uint32_t samples_calls = 1U << 20;

using SiteThreshold = std::atomic<std::uint64_t>;

struct alignas(64) Record {
  enum class Stage : std::uint8_t { free, registered, stopped, destroying };

  // Read these only after announcing the record, and finding that it still starts or ends.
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
  /// limits::sites entries. Once made, it stays with the record.
  std::atomic<SiteThreshold*> site_table{nullptr};

  // Apart from the fields that guards read, since the registry writes these at other times.
  alignas(64) ObserverSpec spec;
  std::atomic<bool> exception_reported{false};
  /// Names the observer to its handle; 0 once it is wholly gone. Written under the lock.
  std::atomic<std::uint64_t> born{0};

  // Under the registry's lock.
  Stage stage = Stage::free;
  /// When a callback removed it, which leaves the rest of the work to others; else 0.
  std::uint64_t left_over_since = 0;
  std::uintptr_t destroyer = 0;
  Record* next_free = nullptr;
  Record* next = nullptr;

  // Sequentially consistent, to pair with the registry's stores under ThreadSanitizer; on x86 and
  // AArch64 that is the same instruction as an acquire.
  bool starts_in(std::uint64_t epoch) const noexcept { return starts_since.load() <= epoch; }
  bool ends_in(std::uint64_t epoch) const noexcept { return ends_since.load() <= epoch; }
};

/// An observer as a thread or a context remembers it, without keeping it alive.
struct ObserverRef {
  Record* record = nullptr;
  std::uint64_t born = 0;

  bool alive() const noexcept { return record->ends_since.load() == born; }
  bool operator==(const ObserverRef& other) const noexcept { return born == other.born; }
};

}  // namespace detail
RECFN_NAMESPACE_END
