// The memory that a recording takes: its budget, and the chunks that a profiler fills. No function
// here takes a lock or uses the heap.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>

#include "observers/timeline/event_format.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) noexcept : limit_(limit), left_(limit) {}

  std::size_t limit() const noexcept { return limit_; }

  bool take(std::size_t bytes) noexcept {
    std::size_t left = left_.load(std::memory_order_relaxed);
    do {
      if (left < bytes) return false;
    } while (!left_.compare_exchange_weak(left, left - bytes, std::memory_order_relaxed));
    return true;
  }

  void give_back(std::size_t bytes) noexcept { left_.fetch_add(bytes, std::memory_order_relaxed); }

 private:
  std::size_t limit_;
  std::atomic<std::size_t> left_;
};

/// Heads its own memory. Records follow it.
struct alignas(16) Chunk {
  static constexpr std::size_t min_bytes = std::size_t{4} << 10;
  /// A thread waits while a new chunk's pages are mapped in, so even the largest is small.
  static constexpr std::size_t max_bytes = std::size_t{256} << 10;

  /// Set before the writer publishes a position in the next chunk.
  Chunk* next = nullptr;
  std::size_t bytes = 0;

  Word* words() noexcept { return reinterpret_cast<Word*>(this + 1); }
  std::size_t capacity() const noexcept { return (bytes - sizeof(Chunk)) / sizeof(Word); }
};

/// `bytes` is a power of two between the two bounds. Null without memory.
Chunk* allocate_chunk(std::size_t bytes) noexcept;

/// Up to 32 MiB stay with the process, because a page's first touch costs more than all the
/// scopes that it holds.
void free_chunk(Chunk* chunk) noexcept;

void free_spare_chunks() noexcept;

}  // namespace timeline
RECFN_NAMESPACE_END
