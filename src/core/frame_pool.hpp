// A thread's frames: a stack for synchronous scopes, and a free list for async ones.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/frame.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// Only the owning thread may call these, except where noted.
class FramePool {
 public:
  /// The innermost open frame, or the base. First, so that it shares a line with its thread's
  /// hazard.
  Frame* top = &base_;

  bool empty() const noexcept { return top == &base_; }

  /// Null at the limit, or without memory.
  Frame* push(ThreadState& owner) noexcept {
    if (RECFN_DETAIL_UNLIKELY(top->next == nullptr) && !grow_stack(owner)) return nullptr;
    return top = top->next;
  }
  Frame* take_async(ThreadState& owner) noexcept;

  /// Frees an open synchronous frame, wherever it is in the stack.
  void remove(Frame& frame) noexcept {
    if (RECFN_DETAIL_LIKELY(&frame == top)) {
      top = frame.previous;
    } else {
      move_above_top(frame);
    }
    frame.reset();
  }

  /// From any thread.
  void return_async(Frame& frame, bool from_owner) noexcept;

  /// From any thread: leaves a synchronous frame for the owner to remove.
  void abandon(Frame& frame) noexcept;
  bool has_abandoned() const noexcept { return abandoned_.load(std::memory_order_relaxed); }
  /// Calls `remove_frame` on each frame that was abandoned.
  template <class Remove>
  void sweep(Remove remove_frame) noexcept {
    abandoned_.exchange(false, std::memory_order_acquire);  // Pairs with abandon().
    for (Frame* frame = top; frame != &base_;) {
      Frame& here = *std::exchange(frame, frame->previous);
      if (here.abandoned.exchange(false, std::memory_order_acquire)) remove_frame(here);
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
    return false;
  }

 private:
  Chunk* add_chunk(ThreadState& owner) noexcept;
  bool grow_stack(ThreadState& owner) noexcept;
  void withdraw_tree(const Frame& giver) noexcept;
  void move_above_top(Frame& frame) noexcept;

  std::atomic<Chunk*> chunks_{nullptr};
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
