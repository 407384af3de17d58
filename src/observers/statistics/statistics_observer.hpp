// The callbacks of a Statistics, and all that they touch. Their closures own it, so it outlives any
// callback that is still running.
#pragma once

#include <recfn/observer.hpp>
#include <recfn/statistics.hpp>

#include <cstdint>
#include <memory>
#include <optional>

#include "measures/meter.hpp"
#include "observers/budget/budget.hpp"
#include "observers/statistics/store.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

class StatisticsObserver {
 public:
  /// Throws std::bad_alloc.
  explicit StatisticsObserver(const StatisticsOptions& options);
  StatisticsObserver(const StatisticsObserver&) = delete;
  StatisticsObserver& operator=(const StatisticsObserver&) = delete;

  static Observer make_observer(const std::shared_ptr<StatisticsObserver>& self);

  /// Moves on to an empty store. Scopes that are open go on writing to the old one, unseen.
  void restart_in_child() noexcept;

  /// Null only if a forked child found no memory.
  const Store* store() const noexcept { return has_store_ ? store_.get() : nullptr; }
  /// Null without a budget.
  const budget::BudgetLink* budget() const noexcept { return budget_ ? &*budget_ : nullptr; }
  const platform::Clock& clock() const noexcept { return clock_; }
  const std::vector<Measure>& measures() const noexcept { return meter_.measures(); }
  platform::ClockPoint origin() const noexcept { return origin_; }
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

  template <bool IsCounter, bool WithCpu = false>
  struct FastStart;
  template <bool IsCounter>
  struct FastEnd;
  struct EndWithCpu;

  struct FreeShardTable {
    void operator()(Shard** table) const noexcept;
  };
  struct DestroyStore {
    void operator()(Store* store) const noexcept { Store::destroy(store); }
  };

  /// Where calls may be skipped.
  struct OpenSample {
    budget::Sample sample;
    OpenCall open;
  };

  OpenCall start(const Call& call, bool in_tree = true) noexcept;
  void end(const Call& call, OpenCall open, std::uint64_t now, double weight = 1,
           bool has_amounts = false) noexcept;
  OpenCall start_metered(const Call& call, Node& node) noexcept;
  void end_metered(const Call& call, OpenCall open, std::uint64_t now, double weight = 1) noexcept;
  OpenSample start_sample(const Call& call) noexcept;
  void end_sample(const Call& call, const OpenSample& started) noexcept;
  Shard* shard_of(const Call& call) noexcept;
  std::uint64_t time_between(std::uint64_t begin, std::uint64_t now) const noexcept;

  const platform::Clock clock_;
  const measures::Meter meter_;
  const StoreLimits limits_;
  const double ticks_inside_sample_;
  const bool hides_parents_;
  bool has_store_ = true;
  bool forked_ = false;
  platform::ClockPoint origin_;
  std::unique_ptr<Shard*[], FreeShardTable> shards_;  // By thread index.
  std::unique_ptr<Store, DestroyStore> store_;
  std::optional<budget::BudgetLink> budget_;
};

}  // namespace stats
RECFN_NAMESPACE_END
