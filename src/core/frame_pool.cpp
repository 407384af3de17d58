#include "core/frame_pool.hpp"

#include <new>

#include "core/thread_state.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

static_assert(limits::async_scopes % Chunk::size == 0);

bool gives_tree(const Frame& frame) noexcept { return frame.is_root || frame.is_context; }

}  // namespace

Chunk* FramePool::add_chunk(ThreadState& owner) noexcept {
  // No constructor runs on the whole: zeroed pages are what the rest needs, and stay untouched.
  auto* chunk = static_cast<Chunk*>(platform::allocate_pages(sizeof(Chunk)));
  if (chunk == nullptr) return nullptr;
  platform::show_to_leak_checker(chunk, sizeof(Chunk));
  for (std::size_t i = 0; i < Chunk::size; ++i) {
    Frame& frame = *new (&chunk->frames[i]) Frame{};
    frame.thread = &owner;
    frame.chunk = chunk;
    frame.index = static_cast<std::uint8_t>(i);
    frame.second = &chunk->more_entries[i];
    owner.sign(frame);
  }
  chunk->next = chunks_.load(std::memory_order_relaxed);
  return chunk;
}

bool FramePool::grow_stack(ThreadState& owner) noexcept {
  Chunk* chunk = stack_frames_ < limits::depth ? add_chunk(owner) : nullptr;
  if (chunk == nullptr) return false;
  Frame* last = top;
  for (Frame& frame : chunk->frames) {
    frame.fields().slot = frame.fields().depth = static_cast<std::uint16_t>(stack_frames_++);
    frame.previous = last;
    last = last->next = &frame;
  }
  chunks_.store(chunk, std::memory_order_release);  // Pairs with any_frame().
  return true;
}

Frame* FramePool::take_async(ThreadState& owner) noexcept {
  if (free_async_ == nullptr) {
    free_async_ = returned_async_.exchange(nullptr, std::memory_order_acquire);
  }
  if (free_async_ == nullptr) {
    Chunk* chunk = async_frames_ < limits::async_scopes ? add_chunk(owner) : nullptr;
    if (chunk == nullptr) return nullptr;
    async_frames_ += Chunk::size;
    for (Frame& frame : chunk->frames) {
      frame.is_async = true;
      frame.next = std::exchange(free_async_, &frame);
    }
    chunks_.store(chunk, std::memory_order_release);  // Pairs with any_frame().
  }
  Frame* frame = std::exchange(free_async_, free_async_->next);
  owner.sign(*frame);
  return frame;
}

void FramePool::return_async(Frame& frame, bool from_owner) noexcept {
  frame.reset();
  if (from_owner) {
    frame.next = std::exchange(free_async_, &frame);
    return;
  }
  // Pairs with take_async(), which takes the whole list, so there is no ABA problem.
  frame.next = returned_async_.load(std::memory_order_relaxed);
  while (!returned_async_.compare_exchange_weak(frame.next, &frame, std::memory_order_release,
                                                std::memory_order_relaxed)) {
  }
}

void FramePool::abandon(Frame& frame) noexcept {
  frame.abandoned.store(true, std::memory_order_release);
  abandoned_.store(true);
}

// The scopes of a skipped tree have no frames, so they forget their tree when the frame that gave
// it goes. Those of a kept tree must too, or what starts under them would get two chances.
void FramePool::withdraw_tree(const Frame& giver) noexcept {
  for (Frame* above = giver.next; above != top->next && !gives_tree(*above); above = above->next) {
    above->tree = giver.previous->tree;
  }
}

// Leaving a hole would let guards that always overlap grow the stack without end.
void FramePool::move_above_top(Frame& frame) noexcept {
  if (gives_tree(frame)) withdraw_tree(frame);
  frame.fields().depth = top->fields().depth;
  for (Frame* above = top; above != &frame; above = above->previous) --above->fields().depth;

  frame.previous->next = frame.next;
  frame.next->previous = frame.previous;

  frame.previous = top;
  frame.next = top->next;
  if (frame.next != nullptr) frame.next->previous = &frame;
  top->next = &frame;
}

}  // namespace detail
RECFN_NAMESPACE_END
