// All that the library keeps for a thread. States are handed on to later threads and never freed,
// so other threads may look at them at any time.
#pragma once

#include <recfn/limits.hpp>

#include <atomic>
#include <cstdint>

#include "core/context_data.hpp"
#include "core/dispatch_plan.hpp"
#include "core/frame_pool.hpp"
#include "core/overhead.hpp"
#include "core/thread_words.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Null while the thread is outside the library, busy_mark() while it is inside, and an observer's
/// slot from just before its callback until just after.
using Hazard = std::atomic<ObserverSlot*>;

inline ObserverSlot* busy_mark() noexcept {
  return reinterpret_cast<ObserverSlot*>(alignof(ObserverSlot));
}

/// Only the owner touches the fields that are not atomic.
struct ThreadState {
  /// A callback may end a guard, whose callbacks then run one level further in.
  static constexpr std::size_t levels = 4;
  /// Owners that are no thread: a ScopeStack, and a thread that a fork stopped at any point.
  static constexpr std::uintptr_t set_aside = 1;
  static constexpr std::uintptr_t lost_in_fork = 2;

  Hazard hazards[levels] = {};
  /// The owner's platform::thread_token(), or 0 if there is none.
  std::atomic<std::uintptr_t> owner{0};

  OverheadMeter meter;
  FramePool frames;
  /// The frame that waits for its guard's name or inputs.
  Frame* pending = nullptr;
  /// The innermost context that is in effect; its frame holds the reference.
  const ContextData* context = nullptr;
  std::uint32_t thread_id = 0;
  std::uint32_t index = 0;
  std::uint64_t ids_given = 0;
  /// Seeded from that of ThreadWords whenever the thread is prepared.
  std::uint64_t random = 0;
  /// The tokens of the thread that it has its id from, and of the last that set it aside.
  std::uintptr_t attached_by = 0;
  std::atomic<std::uintptr_t> set_aside_by{0};
  bool named = false;
  char name[limits::thread_name_bytes + 1] = {};
  ThreadObservers own;
  DispatchPlan plan;

  bool is_mine() const noexcept {
    return owner.load(std::memory_order_relaxed) == platform::thread_token();
  }
  bool is_busy() const noexcept { return hazards[0].load(std::memory_order_relaxed) != nullptr; }

  std::uint64_t new_id() noexcept { return (std::uint64_t{index} << 48) + ++ids_given; }

  Frame& sign(Frame& frame) const noexcept {
    frame.fields().thread_id = thread_id;
    frame.fields().thread_index = index;
    return frame;
  }

  /// Frees an open synchronous frame of any sort.
  void remove(Frame& frame) noexcept {
    if (RECFN_DETAIL_LIKELY(!frame.starts_tree)) return frames.remove(frame);
    stop_skipping_tree(thread_words());
    frame.is_context ? remove_context_frame(*this, frame) : frames.remove(frame);
  }

  void remove_abandoned() noexcept {
    frames.sweep([this](Frame& frame) { remove(frame); });
  }
};

/// Sets up the hooks for thread exit and fork, unless the library's loading has done so. Call it
/// before the first attach_thread(), and never from a guard. False if the OS refused.
bool prepare_threads() noexcept;

/// The calling thread's state, which it gets now if need be. Null at the limit, without memory, or
/// in the last moments of the thread.
ThreadState* attach_thread(ThreadWords& words) noexcept;

/// Makes a state that no thread has the calling thread's.
void adopt(ThreadWords& words, ThreadState& thread) noexcept;
/// Leaves a state for a later thread.
void vacate(ThreadState& thread) noexcept;

/// Closes a synchronous frame of another thread. None of its observers may be owed an end.
void abandon_frame(Frame& frame) noexcept;

/// All states have an index below this, though thread_at() may give null for some.
std::uint32_t thread_count() noexcept;
ThreadState* thread_at(std::uint32_t index) noexcept;

/// Visits every state, in use or not, until `test` returns true.
template <class Test>
bool any_thread(Test test) noexcept {
  for (std::uint32_t index = 0; index < thread_count(); ++index) {
    ThreadState* thread = thread_at(index);
    if (thread != nullptr && test(*thread)) return true;
  }
  return false;
}

inline bool inside_callback() noexcept {
  return thread_words().state != nullptr && thread_words().state->is_busy();
}

}  // namespace detail
RECFN_NAMESPACE_END
