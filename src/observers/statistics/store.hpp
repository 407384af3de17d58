// All the figures of one Statistics in one process.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "observers/statistics/name_table.hpp"
#include "observers/statistics/shard.hpp"
#include "observers/statistics/storage.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

struct StoreLimits {
  static constexpr std::size_t least_memory = std::size_t{64} << 10;

  std::size_t memory = 0;
  std::size_t dynamic_names = 0;
  std::size_t paths = 0;
  bool rows_by_site = false;
  bool has_measures = false;
};

class Store {
 public:
  /// Null without memory. The store takes over `inherited`, which a parent process left.
  static Store* create(const StoreLimits& limits, Store* inherited) noexcept;
  static void destroy(Store* store) noexcept;

  /// Null without memory. Any thread may call it.
  Shard* add_shard(std::uint32_t thread_index) noexcept;

  template <class Visit>
  void for_each_shard(Visit visit) const {
    // Pairs with the release in add_shard.
    for (Shard* shard = newest_.load(std::memory_order_acquire); shard != nullptr;
         shard = shard->older_) {
      visit(*shard);
    }
  }

  bool is_empty() const noexcept { return newest_.load() == nullptr; }

  /// For a call on a thread that has no shard.
  void drop() noexcept;
  std::uint64_t dropped() const noexcept { return dropped_.load(std::memory_order_relaxed); }
  /// Tells the error handler, once.
  void report_full() noexcept;

  Arena& arena() noexcept { return arena_; }
  NameTable& names() noexcept { return names_; }
  std::size_t max_paths() const noexcept { return max_paths_; }
  bool has_measures() const noexcept { return has_measures_; }

 private:
  explicit Store(const StoreLimits& limits) noexcept;

  std::size_t max_paths_;
  bool has_measures_;
  Store* inherited_ = nullptr;
  Arena arena_;
  NameTable names_;
  std::atomic<Shard*> newest_{nullptr};
  std::atomic<std::uint64_t> dropped_{0};
  std::atomic<bool> reported_{false};
};

}  // namespace stats
RECFN_NAMESPACE_END
