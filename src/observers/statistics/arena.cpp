#include "observers/statistics/arena.hpp"

#include <algorithm>
#include <utility>

#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

struct Arena::Mapping {
  Mapping* older;
  std::size_t size;
  std::atomic<std::size_t> used;
};

Arena::~Arena() {
  for (Mapping* next = newest_.load(); next != nullptr;) {
    Mapping* mapping = std::exchange(next, next->older);
    platform::free_pages(mapping, mapping->size);
  }
}

void* Arena::allocate(std::size_t bytes, Need need) noexcept {
  constexpr std::size_t line = 64;
  bytes = (bytes + line - 1) / line * line;
  const std::size_t limit = need == Need::essential ? limit_ : limit_ / 4 * 3;
  std::size_t used = used_.load(std::memory_order_relaxed);
  do {
    if (used + bytes > limit) return nullptr;
  } while (!used_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));

  for (Mapping* newest = newest_.load();;) {
    if (newest != nullptr) {
      const std::size_t offset = newest->used.fetch_add(bytes);
      if (offset + bytes <= newest->size) return reinterpret_cast<char*>(newest) + offset;
    }
    // Each is a quarter of all before it, so there are few, and little is mapped in vain.
    const std::size_t size =
        room_before_piece + std::max({bytes, used / 4, std::min(limit_, std::size_t{1} << 20)});
    void* pages = platform::allocate_pages(size);
    if (pages == nullptr) break;
    auto* fresh = ::new (pages) Mapping{newest, size, {room_before_piece + bytes}};
    if (newest_.compare_exchange_strong(newest, fresh))
      return static_cast<char*>(pages) + room_before_piece;
    platform::free_pages(pages, size);
  }
  used_.fetch_sub(bytes, std::memory_order_relaxed);
  return nullptr;
}

}  // namespace stats
RECFN_NAMESPACE_END
