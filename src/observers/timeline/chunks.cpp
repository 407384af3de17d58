#include "observers/timeline/chunks.hpp"

#include <new>

#include "base/bits.hpp"
#include "platform/memory.hpp"
#include "platform/resident_memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {
namespace {

// One place for each small size, which come to one of the largest together, and the rest for those.
constexpr std::size_t small_sizes = 6;
constexpr std::size_t spare_places = small_sizes + 127;
static_assert(Chunk::min_bytes << small_sizes == Chunk::max_bytes);

// Release and acquire hand a chunk over, with its earlier readers and writers done.
std::atomic<Chunk*> spare_chunks[spare_places];

struct Places {
  std::size_t first;
  std::size_t end;
};

Places places_for(std::size_t bytes) noexcept {
  const std::size_t first = base::lowest_bit(bytes / Chunk::min_bytes);
  return {first, first < small_sizes ? first + 1 : spare_places};
}

}  // namespace

Chunk* allocate_chunk(std::size_t bytes) noexcept {
  void* memory = nullptr;
  const Places places = places_for(bytes);
  for (std::size_t i = places.first; i < places.end && memory == nullptr; ++i) {
    if (spare_chunks[i].load(std::memory_order_relaxed) == nullptr) continue;
    memory = spare_chunks[i].exchange(nullptr, std::memory_order_acquire);
  }
  if (memory == nullptr) memory = platform::allocate_resident_pages(bytes);
  return memory == nullptr ? nullptr : new (memory) Chunk{nullptr, bytes};
}

void free_chunk(Chunk* chunk) noexcept {
  const Places places = places_for(chunk->bytes);
  for (std::size_t i = places.first; i < places.end; ++i) {
    Chunk* empty = nullptr;
    if (spare_chunks[i].compare_exchange_strong(empty, chunk, std::memory_order_release,
                                                std::memory_order_relaxed)) {
      return;
    }
  }
  platform::free_pages(chunk, chunk->bytes);
}

void free_spare_chunks() noexcept {
  for (std::atomic<Chunk*>& place : spare_chunks) {
    Chunk* chunk = place.exchange(nullptr, std::memory_order_acquire);
    if (chunk != nullptr) platform::free_pages(chunk, chunk->bytes);
  }
}

}  // namespace timeline
RECFN_NAMESPACE_END
