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
  Gatherer(const StatisticsOptions& options, const Costs& costs);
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
  /// A call's node or, if it has no place in the tree, its time of beginning: one word, because
  /// every instruction shows here.
  class OpenCall {
   public:
    explicit OpenCall(Node* node) noexcept : word_(reinterpret_cast<std::uintptr_t>(node)) {}
    explicit OpenCall(std::uint64_t begin) noexcept : word_(begin | flat) {}

    bool in_tree() const noexcept { return (word_ & flat) == 0; }
    Node& node() const noexcept { return *reinterpret_cast<Node*>(word_); }
    /// Takes the lost top bit from a later time.
    std::uint64_t begin(std::uint64_t now) const noexcept { return (word_ & ~flat) | (now & flat); }

   private:
    static constexpr std::uint64_t flat = std::uint64_t{1} << 63;
    std::uint64_t word_;
  };

  template <bool IsCounter>
  struct FastStart;
  template <bool IsCounter>
  struct FastEnd;

  struct FreeShardTable {
    void operator()(Shard** table) const noexcept;
  };
  struct DestroyStore {
    void operator()(Store* store) const noexcept { Store::destroy(store); }
  };

  OpenCall start(const Call& call) noexcept;
  void end(const Call& call, OpenCall open, std::uint64_t now) noexcept;
  Shard* shard_of(const Call& call) noexcept;
  std::uint64_t time_between(std::uint64_t begin, std::uint64_t now) const noexcept;

  const platform::Clock clock_;
  const StoreLimits limits_;
  const Costs costs_;
  const double ticks_inside_sample_;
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
