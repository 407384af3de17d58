#include "core/frame_pool.hpp"

#include <iterator>
#include <new>

#include "base/atomic_access.hpp"
#include "core/thread_state.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

Chunk* FramePool::add_chunk(ThreadState& owner) noexcept {
  // No constructor runs on the whole: zeroed pages are what the rest needs, and stay untouched.
  auto* chunk = static_cast<Chunk*>(platform::allocate_pages(sizeof(Chunk)));
  if (chunk == nullptr) return nullptr;
  platform::show_to_leak_checker(chunk, sizeof(Chunk));
  for (std::size_t i = 0; i < frames_in_chunk; ++i) {
    Frame& frame = *new (&chunk->frames[i]) Frame{};
    frame.thread = &owner;
    frame.first = frame.last = &chunk->observers[i];
    frame.copies = &chunk->copies[i];
    frame.fields().arguments = chunk->copies[i].outputs;
    owner.sign(frame);
  }
  chunk->next = chunks_.load(std::memory_order_relaxed);
  return chunk;
}

void FramePool::grow_stack(ThreadState& owner) noexcept {
  Chunk* chunk = stack_frames_ < limits::depth ? add_chunk(owner) : nullptr;
  if (chunk == nullptr) return;
  Frame* last = top;
  for (Frame& frame : chunk->frames) {
    frame.fields().slot = frame.fields().depth = static_cast<std::uint16_t>(stack_frames_++);
    frame.previous = last;
    last = last->next = &frame;
  }
  chunks_.store(chunk, std::memory_order_release);  // Pairs with any_frame().
}

bool FramePool::refill_async(ThreadState& owner) noexcept {
  free_async_ = returned_async_.exchange(nullptr, std::memory_order_acquire);
  if (free_async_ != nullptr) return true;
  Chunk* chunk = async_frames_ < limits::async_scopes ? add_chunk(owner) : nullptr;
  if (chunk == nullptr) return false;
  async_frames_ += frames_in_chunk;
  for (Frame& frame : chunk->frames) {
    frame.unusual = Frame::async;
    frame.reset();
    frame.next = std::exchange(free_async_, &frame);
  }
  chunks_.store(chunk, std::memory_order_release);  // Pairs with any_frame().
  return true;
}

bool FramePool::reserve_spare() noexcept {
  SpareFrames* full = spares_.load(std::memory_order_relaxed);
  if (full != nullptr && full->used.load() < std::size(full->frames)) return true;
  auto* fresh = static_cast<SpareFrames*>(platform::allocate_pages(sizeof(SpareFrames)));
  if (fresh == nullptr) return false;
  fresh->next = full;
  spares_.store(fresh, std::memory_order_release);
  return true;
}

// The heir gets the slot and the room for observers, so a retired frame wastes only its own bytes.
void FramePool::retire(Frame& frame) noexcept {
  SpareFrames& spares = *spares_.load(std::memory_order_relaxed);
  const std::size_t index = spares.used.load();
  Frame& heir = *new (&spares.frames[index]) Frame{};
  heir.fields() = frame.fields();
  heir.thread = frame.thread;
  heir.first = heir.last = frame.first;
  heir.copies = frame.copies;
  heir.previous = frame.previous;
  heir.next = frame.next;
  heir.previous->next = &heir;
  if (heir.next != nullptr) heir.next->previous = &heir;
  spares.used.store(index + 1, std::memory_order_release);
  frame.unusual = Frame::retired;
  base::store<base::relaxed>(frame.epoch, 0);
}

void FramePool::return_async_from_afar(Frame& frame) noexcept {
  // Pairs with refill_async(), which takes the whole list, so there is no ABA problem.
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
  for (Frame* above = giver.next; above != top->next && !above->starts_tree; above = above->next) {
    above->root_draw = giver.previous->root_draw;
  }
}

// Leaving a hole would let guards that always overlap grow the stack without end.
void FramePool::move_above_top(Frame& frame) noexcept {
  if (frame.starts_tree) withdraw_tree(frame);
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
