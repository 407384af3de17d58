// How a remover learns that an observer's callbacks have stopped.
//
// A thread announces the record in its hazard, and then checks that the observer is still wanted. A
// remover marks it unwanted, fences all threads, and then looks at their hazards. Either the thread
// sees the mark, or the remover sees the hazard. tests/model_check/remove.pml checks this.
#pragma once

#include <atomic>
#include <cstdint>

#include "core/record.hpp"
#include "core/thread_state.hpp"
#include "platform/fence.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Set for good, before the epoch rises, if the OS cannot fence other threads.
extern std::atomic<bool> fences_needed;

inline bool guards_need_fences() noexcept { return fences_needed.load(std::memory_order_relaxed); }

/// Leaves the fence to the remover. Pairs with is_announced().
RECFN_DETAIL_INLINE void announce_lightly(Hazard& hazard, Record* record) noexcept {
  hazard.store(record,
               platform::under_tsan ? std::memory_order_seq_cst : std::memory_order_release);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

RECFN_DETAIL_INLINE void announce(Hazard& hazard, Record* record) noexcept {
  if (RECFN_DETAIL_UNLIKELY(guards_need_fences())) {
    hazard.store(record);
  } else {
    announce_lightly(hazard, record);
  }
}

/// Pairs with is_announced(), so that a remover sees all that the callback did.
RECFN_DETAIL_INLINE void withdraw(Hazard& hazard, Record* mark) noexcept {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  hazard.store(mark, std::memory_order_release);
}

/// Marks a thread as inside the library, so that its callbacks and signal handlers go unobserved.
class Busy {
 public:
  RECFN_DETAIL_INLINE explicit Busy(Hazard& hazard) noexcept : hazard_(hazard) {
    hazard_.store(busy_mark(), std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  RECFN_DETAIL_INLINE ~Busy() { withdraw(hazard_, nullptr); }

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

/// Whether any thread announces the record. Conclusive only after all threads were fenced.
bool is_announced(const Record& record) noexcept;

/// Whether any scope still owes the observer an end.
bool has_open_scope(const ObserverRef& observer) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
