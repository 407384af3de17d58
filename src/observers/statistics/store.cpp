#include "observers/statistics/store.hpp"

#include <recfn/errors.hpp>

#include <utility>

#include "base/errno_keeper.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

Store* Store::create(const StoreLimits& limits, Store* inherited) noexcept {
  void* pages = platform::allocate_pages(sizeof(Store));
  if (pages == nullptr) return nullptr;
  auto* store = ::new (pages) Store(limits);
  if (!store->names_.has_memory()) return destroy(store), nullptr;
  store->inherited_ = inherited;
  return store;
}

void Store::destroy(Store* store) noexcept {
  while (store != nullptr) {
    Store* doomed = std::exchange(store, store->inherited_);
    doomed->~Store();
    platform::free_pages(doomed, sizeof(Store));
  }
}

Store::Store(const StoreLimits& limits) noexcept
    : max_paths_(limits.paths),
      has_measures_(limits.has_measures),
      arena_(limits.memory - sizeof(Store)),
      names_(arena_, limits.memory, limits.dynamic_names, limits.rows_by_site) {}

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
