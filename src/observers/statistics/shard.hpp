// One thread's figures. Only that thread writes them, with plain stores, and they only ever grow,
// so a reader needs no lock and a reset is a subtraction.
//
// A path can be open only once on a thread, so a node of the call tree also serves as the stack
// frame of its open call. The commonest call adds to its node and to one histogram bucket, and the
// reader folds nodes into rows. All times are in ticks of the clock.
#pragma once

#include <recfn/call.hpp>
#include <recfn/histogram.hpp>

#include <atomic>
#include <cstdint>

#include "base/bits.hpp"
#include "model/estimates.hpp"
#include "model/measures.hpp"
#include "observers/statistics/late_sum.hpp"
#include "observers/statistics/name_table.hpp"
#include "observers/statistics/storage.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

class Shard;
class Store;

/// The calls that did not take the fast path, weighted.
struct Tally {
  Cell<double> calls;
  Cell<double> sum;
  Cell<double> self;
  Cell<std::uint64_t> samples;
  /// The samples whose weight was not 1.
  Cell<std::uint64_t> weighted_samples;
};

/// The optional measures of a row or a node, weighted. The places of the wall time stay 0, so that
/// a call which neither waits nor allocates can take the fast path.
struct MeasureCells {
  /// Of a row, only its outermost calls.
  Cell<double> total[model::measure_count];
  Cell<double> self[model::measure_count];
  /// Of a node's open call.
  Cell<std::uint64_t> children[model::measure_count];
};

/// The buckets of a Histogram that are 2^shift wide. A time's place among them is `time >> shift`.
/// For all but shift 0 that is at least 128, and the places below do not exist.
struct Octave {
  static constexpr std::uint32_t count = Histogram::bucket_count / 128 - 1;
  static constexpr std::uint32_t end_place = 256;

  static constexpr std::uint32_t shift_of(std::uint64_t time) noexcept {
    return base::highest_bit(time | 128) - 7;
  }
  static constexpr std::uint32_t first_place(std::uint32_t shift) noexcept {
    return shift == 0 ? 0 : 128;
  }
  static constexpr std::uint32_t bucket_at(std::uint32_t shift, std::uint32_t place) noexcept {
    return Histogram::bucket_of(std::uint64_t{place} << shift);
  }
};

struct Row {
  static constexpr std::uint64_t no_min = ~std::uint64_t{0};

  /// A reset writes these two as well, so the reader checks them against the histogram.
  std::atomic<std::uint64_t> min{no_min};
  std::atomic<std::uint64_t> max{0};
  /// Each octave's place 0, by shift; made as needed. A release pairs with the reader's acquire.
  std::atomic<Cell<double>*> octaves[Octave::count] = {};
  Tally tally;
  /// The part of `tally.sum` that lay inside no other call of this row.
  Cell<double> outermost_sum;
  Cell<double> variance;
  model::VarianceTerms variance_terms;
  /// Scopes directly inside its calls whose time is not known.
  Cell<std::uint64_t> lost_children;
  Cell<double> calls_outside_tree;
  /// The last site whose call did not take the fast path, as the first one never does.
  Cell<std::uint32_t> site;
  /// How many open nodes are `counted` here.
  std::uint32_t open = 0;
  /// Differs between the rows of a shard.
  std::uint32_t number = 0;
  const Name* name = nullptr;
  /// Null unless a measure is on, as in a Node.
  MeasureCells* measures = nullptr;
  TableLinks<Row> links;
};

struct Node {
  static constexpr std::uint64_t closed = ~std::uint64_t{0};

  /// Plus a site's id, this is the child's key in the shard's cache; 0 outside the tree.
  std::uint64_t salt = 0;
  Shard* shard = nullptr;
  Row* row = nullptr;

  // The open call.
  /// The next open scope outwards: `parent`, unless that has ended early.
  Node* outer = nullptr;
  Cell<std::uint64_t> begin{closed};
  Cell<std::uint64_t> child_time;
  std::int32_t depth = -1;
  std::uint32_t slot = 0;
  /// Set if the call's end needs more than the fast path does.
  bool unusual = false;
  bool counted = false;
  bool orphan = false;
  /// Another call of the row was open when it began.
  bool nested = false;

  // The calls that took the fast path.
  Cell<std::uint64_t> calls;
  Cell<std::uint64_t> sum;
  Cell<std::uint64_t> self;
  Tally tally;
  /// The weighted time of the calls that an overhead budget kept out of the tree here.
  Cell<double> throttled_sum;

  MeasureCells* measures = nullptr;
  Node* parent = nullptr;
  /// Counts from 1 in the order of making. The root has 0, as do placeholders outside the tree.
  std::uint32_t number = 0;
  /// An ancestor has the same row.
  bool recursive = false;
  TableLinks<Node> links;
};

/// What a thread knows of one site.
struct SiteUse {
  /// Null if the name is dynamic, or until it is first needed.
  std::atomic<Row*> row{nullptr};
  TableLinks<SiteUse> links;
};

class Shard {
 public:
  Shard(Store& store, std::uint32_t thread_index) noexcept;
  Shard(const Shard&) = delete;
  Shard& operator=(const Shard&) = delete;

  /// Opens a plain call whose path is in the cache, else returns false.
  RECFN_DETAIL_INLINE bool try_enter(const Call& call, Node*& entered) noexcept {
    const std::uint64_t key = innermost_->salt + call.site_id();
    const std::size_t place = key % cache_size;
    const auto depth = static_cast<std::int32_t>(call.depth());
    if (RECFN_DETAIL_UNLIKELY(cached_keys_[place] != key)) return false;
    if (RECFN_DETAIL_UNLIKELY(depth <= innermost_->depth)) return false;
    if (RECFN_DETAIL_UNLIKELY(orphans_ != 0)) return false;
    entered = cached_nodes_[place];
    entered->depth = depth;
    entered->slot = call.slot();
    innermost_ = entered;
    return true;
  }

  /// Closes and counts a call that ends in order and sets no record, else returns false.
  RECFN_DETAIL_INLINE static bool try_leave(Node& node, std::uint64_t now) noexcept {
    if (RECFN_DETAIL_UNLIKELY(node.shard->innermost_ != &node)) return false;
    if (RECFN_DETAIL_UNLIKELY(node.unusual)) return false;
    const std::uint64_t time = now - node.begin.own();
    const Row& row = *node.row;
    if (RECFN_DETAIL_UNLIKELY(time < node.child_time.own())) return false;
    if (RECFN_DETAIL_UNLIKELY(time < row.min.load(std::memory_order_relaxed))) return false;
    if (RECFN_DETAIL_UNLIKELY(time > row.max.load(std::memory_order_relaxed))) return false;
    const std::uint64_t shift = Octave::shift_of(time);
    Cell<double>* counts = row.octaves[shift].load(std::memory_order_relaxed);
    if (RECFN_DETAIL_UNLIKELY(counts == nullptr)) return false;

    node.shard->buckets_.add(counts[time >> shift], 1);
    node.calls.add(1);
    node.sum.add(time);
    node.self.add(time - node.child_time.own());
    node.begin.set(Node::closed);
    node.child_time.set(0);
    Node* outer = node.shard->innermost_ = node.outer;
    outer->child_time.add(time);
    return true;
  }

  /// Opens any synchronous call. Null without memory.
  Node* enter(const Call& call) noexcept;
  /// Closes and counts any call that was opened. `amounts` is null if they are all 0.
  void leave(Node& node, const Call& call, std::uint64_t time,
             const model::Amounts* amounts) noexcept;
  /// Counts a call that has no place in the tree.
  void count_flat(const Call& call, double weight, std::uint64_t time,
                  const model::Amounts* amounts) noexcept;

  // For readers, on any thread.
  std::uint32_t thread_index() const noexcept { return thread_index_; }
  const Table<Row>& rows() const noexcept { return rows_; }
  const Table<Node>& nodes() const noexcept { return nodes_; }
  const Table<SiteUse>& sites() const noexcept { return sites_; }
  LatestCount latest_count() const noexcept { return buckets_.latest(); }
  std::uint64_t open_placeholders() const noexcept { return open_placeholders_.get(); }
  std::uint64_t dropped() const noexcept { return dropped_.get(); }

 private:
  friend class Store;
  static constexpr std::size_t cache_size = 512;

  void give_up_lost_scopes(const Call& call) noexcept;
  template <class RowOrNode>
  RowOrNode* make(Need need) noexcept;
  SiteUse* use_of(std::uint32_t site) noexcept;
  Row* row_of(const Call& call) noexcept;
  Row* row_of(const Name& name, Need need) noexcept;
  Node* child_of(Node& parent, Row& row) noexcept;
  Node* placeholder_for(Row& row) noexcept;
  bool is_open(const Row& row) noexcept;
  bool unlink(Node& node, std::uint64_t now) noexcept;
  void recycle(Node& node) noexcept;
  Cell<double>* bucket_for(Row& row, const Call& call, std::uint64_t time) noexcept;
  void count_in_row(Row& row, Cell<double>& bucket, const Call& call, double weight,
                    std::uint64_t time, std::uint64_t self, std::uint64_t tree) noexcept;
  Node* lose_child_of(Node& node) noexcept;
  void drop() noexcept;

  Node* innermost_ = &root_;
  /// Open scopes whose parents have ended.
  std::uint32_t orphans_ = 0;
  std::uint32_t thread_index_;
  LateSum buckets_;
  Store& store_;
  Shard* older_ = nullptr;
  Node* spare_placeholders_ = nullptr;
  Cell<std::uint64_t> dropped_;
  Cell<std::uint64_t> open_placeholders_;
  /// The outermost scopes that did not take the fast path, as no sampled one does.
  std::uint64_t trees_ = 0;
  Node root_;
  Table<Row> rows_;
  Table<Node> nodes_;
  Table<SiteUse> sites_;
  std::uint64_t cached_keys_[cache_size] = {};
  Node* cached_nodes_[cache_size] = {};
};

}  // namespace stats
RECFN_NAMESPACE_END
