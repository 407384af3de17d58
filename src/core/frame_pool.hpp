// A thread's frames: a stack for synchronous scopes, and a free list for async ones.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/frame.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Room for the most that its frames can ever need, so that a new observer costs no thread an
/// allocation. Only the first pages are touched until a rarer feature is used.
///
/// A load waits for an earlier store to the same place in any other page. So the parts that one
/// call uses begin at different places, and leave the start of a page to the observers' own data.
struct Chunk {
  Chunk* next;
  char before_frames[0x300 - sizeof(void*)];
  Frame frames[frames_in_chunk];
  char before_observers[0xA00 + 0x1000 - 0x300 - sizeof frames];
  StartedObserver observers[most_observers * frames_in_chunk];
  char before_copies[0x2600 - (0xA00 + sizeof observers) % 0x1000];
  CopiedValues copies[frames_in_chunk];
};

/// Frames that have taken the places of retired ones.
struct SpareFrames {
  SpareFrames* next;
  std::atomic<std::size_t> used;
  Frame frames[255];
};

/// Only the owning thread may call these, except where noted.
class FramePool {
 public:
  /// The innermost open frame, or the base. First, so that it shares a line with its thread's
  /// hazard.
  Frame* top = &base_;

  bool empty() const noexcept { return top == &base_; }

  /// Null at the limit or without memory.
  Frame* push(ThreadState& owner) noexcept {
    if (RECFN_DETAIL_UNLIKELY(top->next == nullptr)) grow_stack(owner);
    return top->next != nullptr ? top = top->next : nullptr;
  }
  /// What pop_async() gives, unless it is null.
  Frame* next_async() const noexcept { return free_async_; }
  Frame& pop_async() noexcept { return *std::exchange(free_async_, free_async_->next); }
  Frame* take_async(ThreadState& owner) noexcept {
    if (RECFN_DETAIL_UNLIKELY(free_async_ == nullptr) && !refill_async(owner)) return nullptr;
    return &pop_async();
  }

  /// Frees an open synchronous frame, wherever it is in the stack.
  void remove(Frame& frame) noexcept {
    if (RECFN_DETAIL_LIKELY(&frame == top)) {
      top = frame.previous;
    } else {
      move_above_top(frame);
    }
    frame.reset();
  }

  /// Takes a free synchronous frame out of the pool for good, since its last guard may yet come to
  /// end it. Call reserve_spare() first, which is false without memory.
  void retire(Frame& frame) noexcept;
  bool reserve_spare() noexcept;

  /// The frame must have been reset. The second is for other threads.
  void return_async(Frame& frame) noexcept { frame.next = std::exchange(free_async_, &frame); }
  void return_async_from_afar(Frame& frame) noexcept;

  /// From any thread: leaves a synchronous frame for the owner to remove.
  void abandon(Frame& frame) noexcept;
  bool has_abandoned() const noexcept { return abandoned_.load(std::memory_order_relaxed); }
  /// Calls `remove_frame` on each frame that was abandoned.
  template <class Remove>
  void sweep(Remove remove_frame) noexcept {
    if (!has_abandoned() || !abandoned_.exchange(false)) return;  // Pairs with abandon().
    for (Frame* frame = top; frame != &base_;) {
      Frame& here = *std::exchange(frame, frame->previous);
      if (!here.abandoned.exchange(false, std::memory_order_acquire)) continue;
      here.claimed.store(false);
      remove_frame(here);
    }
  }

  /// From any thread: visits every frame, open or free, until `visit` returns true.
  template <class Visit>
  bool any_frame(Visit visit) const noexcept {
    // Pairs with add_chunk().
    for (Chunk* chunk = chunks_.load(std::memory_order_acquire); chunk; chunk = chunk->next) {
      for (Frame& frame : chunk->frames) {
        if (visit(frame)) return true;
      }
    }
    // These pair with retire().
    for (SpareFrames* each = spares_.load(std::memory_order_acquire); each; each = each->next) {
      if (std::any_of(each->frames, each->frames + each->used.load(std::memory_order_acquire),
                      visit))
        return true;
    }
    return false;
  }

 private:
  Chunk* add_chunk(ThreadState& owner) noexcept;
  void grow_stack(ThreadState& owner) noexcept;
  bool refill_async(ThreadState& owner) noexcept;
  void withdraw_tree(const Frame& giver) noexcept;
  void move_above_top(Frame& frame) noexcept;

  std::atomic<Chunk*> chunks_{nullptr};
  std::atomic<SpareFrames*> spares_{nullptr};
  std::atomic<bool> abandoned_{false};
  std::uint32_t stack_frames_ = 0;
  std::uint32_t async_frames_ = 0;
  Frame* free_async_ = nullptr;
  // Written by other threads, so it stays off the lines that synchronous scopes write.
  alignas(64) std::atomic<Frame*> returned_async_{nullptr};
  Frame base_{};
};

}  // namespace detail
RECFN_NAMESPACE_END
