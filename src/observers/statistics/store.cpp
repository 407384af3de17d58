#include "observers/statistics/store.hpp"

#include <recfn/errors.hpp>

#include <algorithm>
#include <utility>

#include "base/errno_keeper.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

constexpr std::size_t store_header = (sizeof(Store) + Arena::line - 1) / Arena::line * Arena::line;

}  // namespace

Store* Store::create(const StoreLimits& limits, Store* inherited) noexcept {
  const std::size_t bytes = std::min(limits.memory, Arena::max_bytes);
  void* pages = platform::allocate_pages(bytes);
  return pages != nullptr ? ::new (pages) Store(bytes, limits, inherited) : nullptr;
}

void Store::destroy(Store* store) noexcept {
  while (store != nullptr) {
    Store* doomed = std::exchange(store, store->inherited_);
    platform::free_pages(doomed, doomed->bytes_);
  }
}

Store::Store(std::size_t bytes, const StoreLimits& limits, Store* inherited) noexcept
    : bytes_(bytes),
      max_paths_(limits.paths),
      inherited_(inherited),
      arena_(reinterpret_cast<char*>(this) + store_header, bytes - store_header),
      names_(arena_, bytes, limits.dynamic_names) {}

Shard* Store::add_shard(std::uint32_t thread_index) noexcept {
  void* memory = arena_.allocate(sizeof(Shard), Need::essential);
  if (memory == nullptr) return nullptr;
  auto* shard = ::new (memory) Shard(*this, thread_index);
  shard->older_ = newest_.load(std::memory_order_relaxed);
  while (!newest_.compare_exchange_weak(shard->older_, shard, std::memory_order_release,
                                        std::memory_order_relaxed)) {
  }
  return shard;
}

void Store::drop() noexcept {
  dropped_.fetch_add(1, std::memory_order_relaxed);
  report_full();
}

void Store::report_full() noexcept {
  if (reported_.load(std::memory_order_relaxed) || reported_.exchange(true)) return;
  const base::ErrnoKeeper keeper;
  report_error("Statistics reached its memory_limit; calls that do not fit are counted as dropped");
}

}  // namespace stats
RECFN_NAMESPACE_END
