// How a remover learns that an observer's callbacks have stopped.
//
// A thread announces the slot in its hazard, and then checks that the observer is still wanted. A
// remover marks it unwanted, fences all threads, and then looks at their hazards. Either the thread
// sees the mark, or the remover sees the hazard. tests/model_check/remove.pml checks this.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/observer_slot.hpp"
#include "core/thread_state.hpp"
#include "platform/fence.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Set for good, before the epoch rises, if the OS cannot fence other threads.
inline std::atomic<bool> fences_needed{false};

inline bool guards_need_fences() noexcept { return fences_needed.load(std::memory_order_relaxed); }

/// Pairs with is_announced(), and leaves the fence to the remover. True if the epoch is still that
/// of a plan with this observer, so that nobody has been stopped. Otherwise ask one of the next
/// two.
RECFN_DETAIL_INLINE bool announce(Hazard& hazard, ObserverSlot* slot,
                                  const std::uint64_t& checked_epoch) noexcept {
  constexpr auto strict = std::memory_order_seq_cst;
  hazard.store(slot, platform::under_tsan ? strict : std::memory_order_release);
  std::atomic_signal_fence(strict);
  return RECFN_DETAIL_LIKELY(
      latest_epoch.load(platform::under_tsan ? strict : std::memory_order_relaxed) ==
      checked_epoch);
}

/// Announces the slot, and says whether the observer that it had in that epoch still takes starts.
inline bool still_starts(Hazard& hazard, ObserverSlot* slot, std::uint64_t epoch) noexcept {
  if (!announce(hazard, slot, epoch) && guards_need_fences()) hazard.store(slot);
  return slot->starts_in(epoch);
}

inline bool still_ends(Hazard& hazard, ObserverSlot* slot, std::uint64_t epoch) noexcept {
  if (!announce(hazard, slot, epoch) && guards_need_fences()) hazard.store(slot);
  return slot->ends_in(epoch);
}

/// Also withdraws a slot. That pairs with is_announced(), so a remover sees what the callback did.
RECFN_DETAIL_INLINE void mark_busy(Hazard& hazard, ObserverSlot* mark = busy_mark()) noexcept {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  hazard.store(mark, std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

RECFN_DETAIL_INLINE void mark_free(Hazard& hazard) noexcept { mark_busy(hazard, nullptr); }

/// Marks a thread as inside the library, so that its callbacks and signal handlers go unobserved.
class Busy {
 public:
  RECFN_DETAIL_INLINE explicit Busy(Hazard& hazard) noexcept : hazard_(hazard) {
    mark_busy(hazard);
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  RECFN_DETAIL_INLINE ~Busy() { mark_free(hazard_); }

 private:
  Hazard& hazard_;
};

/// The first hazard that is not in use, or null.
inline Hazard* free_hazard(ThreadState& thread) noexcept {
  for (Hazard& hazard : thread.hazards) {
    if (RECFN_DETAIL_LIKELY(hazard.load(std::memory_order_relaxed) == nullptr)) return &hazard;
  }
  return nullptr;
}

/// Whether any thread announces the slot. Conclusive only after all threads were fenced.
bool is_announced(const ObserverSlot& slot) noexcept;

/// Whether a fiber is inside one of its callbacks, and waits for this thread or will never resume.
bool is_announced_by_idle_fiber(const ObserverSlot& slot) noexcept;

/// Whether any scope still owes the observer an end.
bool has_open_scope(const ObserverRef& observer) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
