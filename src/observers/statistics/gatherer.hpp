// The callbacks of a Statistics, and all that they touch. Their closures own it, so it outlives any
// callback that is still running.
#pragma once

#include <recfn/observer.hpp>
#include <recfn/statistics.hpp>

#include <cstdint>
#include <memory>
#include <optional>

#include "observers/statistics/budget.hpp"
#include "observers/statistics/governor.hpp"
#include "observers/statistics/store.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

class Gatherer {
 public:
  /// Throws std::bad_alloc.
  explicit Gatherer(const StatisticsOptions& options);
  Gatherer(const Gatherer&) = delete;
  Gatherer& operator=(const Gatherer&) = delete;

  static Observer make_observer(const std::shared_ptr<Gatherer>& gatherer);

  /// Moves on to an empty store. Scopes that are open go on writing to the old one, unseen.
  void restart_in_child() noexcept;

  /// Null only if a forked child found no memory.
  const Store* store() const noexcept { return has_store_ ? store_.get() : nullptr; }
  Governor* governor() noexcept { return governor_ ? &*governor_ : nullptr; }
  const platform::Clock& clock() const noexcept { return clock_; }
  platform::ClockPoint origin() const noexcept { return origin_; }
  const Costs& costs() const noexcept { return costs_; }
  bool hides_parents() const noexcept { return hides_parents_; }

 private:
  struct OpenCall {
    Node* node;           // Null if the call has no place in the tree.
    std::uint64_t begin;  // Only then is this used.
  };

  struct FreeShardTable {
    void operator()(Shard** table) const noexcept;
  };
  struct DestroyStore {
    void operator()(Store* store) const noexcept { Store::destroy(store); }
  };

  template <bool IsCounter>
  static Observer make_fast_observer(const std::shared_ptr<Gatherer>& gatherer);

  OpenCall start(const Call& call) noexcept;
  void end(const Call& call, const OpenCall& open, std::uint64_t now) noexcept;
  Shard* shard_of(const Call& call) noexcept;
  std::uint64_t time_between(std::uint64_t begin, std::uint64_t now) const noexcept;

  const platform::Clock clock_;
  const StoreLimits limits_;
  const Costs costs_;
  const bool hides_parents_;
  bool has_store_ = true;
  bool forked_ = false;
  platform::ClockPoint origin_;
  std::unique_ptr<Shard*[], FreeShardTable> shards_;  // By thread index.
  std::unique_ptr<Store, DestroyStore> store_;
  std::optional<Governor> governor_;
};

}  // namespace stats
RECFN_NAMESPACE_END
