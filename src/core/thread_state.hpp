// All that the library keeps for a thread. States are handed on to later threads and never freed,
// so other threads may look at them at any time.
#pragma once

#include <recfn/detail/dispatch.hpp>
#include <recfn/limits.hpp>

#include <atomic>
#include <cstdint>

#include "core/context_data.hpp"
#include "core/frame_pool.hpp"
#include "core/view.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Null while the thread is outside the library, busy_mark() while it is inside, and an observer's
/// record from just before its callback until just after.
using Hazard = std::atomic<Record*>;

inline Record* busy_mark() noexcept { return reinterpret_cast<Record*>(alignof(Record)); }

/// Only the owner touches the fields that are not atomic.
struct ThreadState {
  /// A callback may end a guard, whose callbacks then run one level further in.
  static constexpr std::size_t levels = 4;

  Hazard hazards[levels] = {};
  /// The owner's platform::thread_token(), or 0 if there is none.
  std::atomic<std::uintptr_t> owner{0};

  // For the quick path; valid in the epochs that ThreadWords names.
  Record* sole = nullptr;
  bool sole_wants_inputs = false;

  FramePool frames;
  /// The frame that waits for its guard's name or inputs.
  Frame* held = nullptr;
  /// The innermost context that is in effect; its frame holds the reference.
  const ContextData* context = nullptr;
  std::uint32_t thread_id = 0;
  std::uint32_t index = 0;
  std::uint64_t ids_given = 0;
  bool named = false;
  char name[limits::thread_name_bytes + 1] = {};
  ThreadObservers own;
  View view;

  bool is_mine() const noexcept {
    return owner.load(std::memory_order_relaxed) == platform::thread_token();
  }
  bool is_busy() const noexcept { return hazards[0].load(std::memory_order_relaxed) != nullptr; }

  std::uint64_t new_id() noexcept { return (std::uint64_t{index} << 48) + ++ids_given; }

  void sign(Frame& frame) const noexcept {
    frame.fields().thread_id = thread_id;
    frame.fields().thread_index = index;
  }

  /// Frees an open synchronous frame of any sort.
  void remove(Frame& frame) noexcept {
    if (RECFN_DETAIL_UNLIKELY(frame.is_context)) {
      remove_context_frame(*this, frame);
    } else {
      frames.remove(frame);
    }
  }

  void remove_abandoned() noexcept {
    frames.sweep([this](Frame& frame) { remove(frame); });
  }

  /// Call after the top of the stack has changed.
  void unpark_if_tree_changed() noexcept {
    if (RECFN_DETAIL_LIKELY(view.parked_tree == 0) || view.parked_tree == frames.top->tree) return;
    view.parked_tree = 0;
    if (thread_words.ticket > view.epoch) thread_words.ticket = view.epoch;
  }
};

/// Sets up the hooks for thread exit and fork, unless the library's loading has done so. Call it
/// before the first attach_thread(), and never from a guard. False if the OS refused.
bool prepare_threads() noexcept;

/// The calling thread's state, which it gets now if need be. Null at the limit, without memory, or
/// in the last moments of the thread.
ThreadState* attach_thread(ThreadWords& words) noexcept;

/// Closes a synchronous frame of another thread. Its entries must have been cleared.
void abandon_frame(Frame& frame) noexcept;

/// All states have an index below this, though thread_at() may give null for some.
std::uint32_t thread_count() noexcept;
ThreadState* thread_at(std::uint32_t index) noexcept;

inline bool inside_callback() noexcept {
  return thread_words.state != nullptr && thread_words.state->is_busy();
}

}  // namespace detail
RECFN_NAMESPACE_END
