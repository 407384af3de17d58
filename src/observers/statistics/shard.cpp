// The calls that the fast path leaves over: new paths, dynamic names, weights, a full tree, and
// guards that end out of order.
#include "observers/statistics/shard.hpp"

#include <algorithm>

#include "observers/statistics/store.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {
namespace {

// Unique in the high half. The low half scatters the cache's slots, and has room for a site's id.
std::uint64_t salt_for(std::uint32_t number) noexcept {
  return (std::uint64_t{number} + 1) << 32 | (number * 0x9E3779B9U) >> 12;
}

void add_to_tally(Tally& tally, double weight, std::uint64_t time, std::uint64_t self) noexcept {
  tally.calls.add(weight);
  tally.sum.add(weight * static_cast<double>(time));
  tally.self.add(weight * static_cast<double>(self));
  tally.samples.add(1);
  if (weight != 1) tally.weighted_samples.add(1);
}

// A reader takes the wall time first, and the writer adds it last. So a wait is never seen as time
// on the CPU, which could not be taken back from a counter.
void count_amounts(Row& row, Node* node, double weight, const model::Amounts& amounts) noexcept {
  for (const model::MeasureInfo& info : model::all_measures) {
    const std::size_t i = info.index();
    if (info.measure == Measure::cpu || amounts[i] == 0) continue;
    const double total = weight * static_cast<double>(amounts[i]);
    const std::uint64_t children = node != nullptr ? node->measures->children[i].own() : 0;
    const double self = weight * static_cast<double>(amounts[i] - std::min(amounts[i], children));
    if (node == nullptr || !node->nested) row.measures->total[i].add(total);
    row.measures->self[i].add(self);
    if (node == nullptr) continue;
    node->measures->total[i].add(total);
    node->measures->self[i].add(self);
    if (!node->orphan && node->outer->measures != nullptr)
      node->outer->measures->children[i].add(amounts[i]);
  }
  std::atomic_signal_fence(std::memory_order_release);
}

}  // namespace

Shard::Shard(Store& store, std::uint32_t thread_index) noexcept
    : thread_index_(thread_index), store_(store) {
  root_.salt = salt_for(0);
}

template <class RowOrNode>
RowOrNode* Shard::make(Need need) noexcept {
  if (!store_.has_measures()) return store_.arena().make<RowOrNode>(need);
  struct Measured {
    RowOrNode item;
    MeasureCells cells;
  };
  auto* both = store_.arena().make<Measured>(need);
  if (both == nullptr) return nullptr;
  both->item.measures = &both->cells;
  return &both->item;
}

Node* Shard::enter(const Call& call) noexcept {
  const auto depth = static_cast<std::int32_t>(call.depth());
  if (depth <= innermost_->depth) give_up_lost_scopes(call);

  Row* row = row_of(call);
  Node& parent = *innermost_;
  if (row == nullptr) return lose_child_of(parent);
  if (&parent == &root_) ++trees_;
  Node* node = child_of(parent, *row);
  if (node != nullptr) {
    node->nested = node->recursive && (orphans_ == 0 || is_open(*row));
    node->unusual = node->nested != node->recursive || call.weight() != 1;
    if (!call.has_dynamic_name()) {
      const std::uint64_t key = parent.salt + call.site_id();
      cached_keys_[key % cache_size] = key;
      cached_nodes_[key % cache_size] = node;
    }
  } else {
    node = placeholder_for(*row);
    if (node == nullptr) return lose_child_of(parent);
    node->outer = &parent;
    node->nested = is_open(*row);
    node->unusual = true;
  }
  node->depth = depth;
  node->slot = call.slot();
  innermost_ = node;
  return node;
}

void Shard::leave(Node& node, const Call& call, std::uint64_t time,
                  const model::Amounts* amounts) noexcept {
  if (!unlink(node, node.begin.get() + time)) return;
  if (!node.orphan) node.outer->child_time.add(time);

  Row& row = *node.row;
  const double weight = call.weight();
  const std::uint64_t self = time - std::min(time, node.child_time.get());
  if (Cell<double>* bucket = bucket_for(row, call, time)) {
    if (amounts != nullptr) count_amounts(row, &node, weight, *amounts);
    count_in_row(row, *bucket, call, weight, time, self, trees_);
    if (!node.nested) row.outermost_sum.add(weight * static_cast<double>(time));
    if (node.number != 0) {
      add_to_tally(node.tally, weight, time, self);
    } else {
      row.calls_outside_tree.add(weight);
    }
  }
  recycle(node);
}

void Shard::count_flat(const Call& call, double weight, std::uint64_t time,
                       const model::Amounts* amounts) noexcept {
  Row* row = row_of(call);
  if (row == nullptr) return drop();
  Cell<double>* bucket = bucket_for(*row, call, time);
  if (bucket == nullptr) return;
  if (amounts != nullptr) count_amounts(*row, nullptr, weight, *amounts);
  count_in_row(*row, *bucket, call, weight, time, time, model::VarianceTerms::drawn_alone);
  row->outermost_sum.add(weight * static_cast<double>(time));
  if (call.kind() != Kind::scope) return;
  row->calls_outside_tree.add(weight);
  if (Node* place = innermost_ != &root_ ? child_of(*innermost_, *row) : nullptr) {
    place->throttled_sum.add(weight * static_cast<double>(time));
  }
}

Node* Shard::lose_child_of(Node& node) noexcept {
  if (&node != &root_) node.row->lost_children.add(1);
  return nullptr;
}

// The call is shallower than it should be. Either an outer scope ended early, which moves the inner
// ones up, or the ends of some never came here, as when a guard was carried off to another thread.
void Shard::give_up_lost_scopes(const Call& call) noexcept {
  const auto give_up = [this](Node& lost) {
    lose_child_of(*lost.outer);
    unlink(lost, 0);
    recycle(lost);
    dropped_.add(1);
  };
  std::uint32_t open = 0;
  for (Node *node = innermost_, *outer = nullptr; node != &root_; node = outer) {
    outer = node->outer;
    if (node->slot == call.slot()) {
      give_up(*node);
    } else {
      ++open;
    }
  }
  for (; open > call.depth(); --open) give_up(*innermost_);

  auto depth = static_cast<std::int32_t>(call.depth());
  for (Node* node = innermost_; node != &root_; node = node->outer) {
    depth = node->depth = std::max(std::min(node->depth, depth - 1), 0);
  }
}

SiteUse* Shard::use_of(std::uint32_t site) noexcept {
  if (SiteUse* known = sites_.find(site)) return known;
  auto* use = store_.arena().make<SiteUse>(Need::essential);
  if (use != nullptr) sites_.insert(site, *use, store_.arena());
  return use;
}

Row* Shard::row_of(const Call& call) noexcept {
  NameTable& names = store_.names();
  if (call.has_dynamic_name()) {
    Row* row = row_of(names.name_of(call), Need::optional);
    return row != nullptr ? row : row_of(names.overflow_for(call), Need::essential);
  }
  SiteUse* use = use_of(call.site_id());
  if (use == nullptr) return nullptr;
  Row* row = use->row.load(std::memory_order_relaxed);
  if (row == nullptr) {
    row = row_of(names.name_of(call), Need::essential);
    // Pairs with the acquire in Merger::add_shard.
    use->row.store(row, std::memory_order_release);
  }
  return row;
}

Row* Shard::row_of(const Name& name, Need need) noexcept {
  const auto key = reinterpret_cast<std::uintptr_t>(&name);
  Row* row = rows_.find(key);
  if (row != nullptr) return row;
  row = make<Row>(need);
  if (row == nullptr) return nullptr;
  row->name = &name;
  row->number = static_cast<std::uint32_t>(rows_.size());
  rows_.insert(key, *row, store_.arena());
  return row;
}

Node* Shard::child_of(Node& parent, Row& row) noexcept {
  if (parent.salt == 0) return nullptr;
  const std::uint64_t key = std::uint64_t{parent.number} << 32 | row.number;
  Node* node = nodes_.find(key);
  if (node != nullptr || nodes_.size() >= store_.max_paths()) return node;
  node = make<Node>(Need::optional);
  if (node == nullptr) return nullptr;

  node->number = static_cast<std::uint32_t>(nodes_.size() + 1);
  node->salt = salt_for(node->number);
  node->shard = this;
  node->row = &row;
  node->parent = node->outer = &parent;
  for (const Node* above = &parent; above != &root_ && !node->recursive; above = above->parent) {
    node->recursive = above->row == &row;
  }
  node->nested = node->recursive;
  nodes_.insert(key, *node, store_.arena());
  return node;
}

Node* Shard::placeholder_for(Row& row) noexcept {
  Node* node = spare_placeholders_;
  if (node != nullptr) {
    spare_placeholders_ = node->outer;
  } else {
    node = make<Node>(Need::essential);
    if (node == nullptr) return nullptr;
    node->shard = this;
  }
  node->row = &row;
  open_placeholders_.add(1);
  return node;
}

// The fast path keeps no count of open calls. They are counted here when the question comes up,
// each at most once, so that deep stacks cost no more than shallow ones.
bool Shard::is_open(const Row& row) noexcept {
  for (Node* node = innermost_; node != &root_ && !node->counted; node = node->outer) {
    node->counted = node->unusual = true;
    ++node->row->open;
  }
  return row.open != 0;
}

// Takes a node out of the chain of open scopes; false if it had been given up as lost.
bool Shard::unlink(Node& node, std::uint64_t now) noexcept {
  if (innermost_ == &node) {
    innermost_ = node.outer;
    return true;
  }
  Node* inner = innermost_;
  while (inner != &root_ && inner->outer != &node) inner = inner->outer;
  if (inner == &root_) return false;

  inner->outer = node.outer;
  if (!inner->orphan) {
    node.child_time.add(now - std::min(now, inner->begin.get()));
    inner->orphan = inner->unusual = true;
    ++orphans_;
  }
  return true;
}

// Leaves a closed node as the fast path expects to find it.
void Shard::recycle(Node& node) noexcept {
  if (node.counted) --node.row->open;
  if (node.orphan) --orphans_;
  node.unusual = node.counted = node.orphan = false;
  node.nested = node.recursive;
  node.begin.set(Node::closed);
  node.child_time.set(0);
  if (node.measures != nullptr) {
    for (Cell<std::uint64_t>& amount : node.measures->children) amount.set(0);
  }
  if (node.number != 0) {
    node.outer = node.parent;
  } else {
    node.outer = spare_placeholders_;
    spare_placeholders_ = &node;
    open_placeholders_.set(open_placeholders_.own() - 1);
  }
}

// Null, and counted as dropped, without memory.
Cell<double>* Shard::bucket_for(Row& row, const Call& call, std::uint64_t time) noexcept {
  const std::uint32_t shift = Octave::shift_of(time);
  Cell<double>* counts = row.octaves[shift].load(std::memory_order_relaxed);
  if (counts == nullptr) {
    const bool optional = call.has_dynamic_name() && !row.name->overflow;
    const std::uint32_t first = Octave::first_place(shift);
    void* memory = store_.arena().allocate((Octave::end_place - first) * sizeof *counts,
                                           optional ? Need::optional : Need::essential);
    if (memory == nullptr) {
      drop();
      return nullptr;
    }
    static_assert(Octave::first_place(1) * sizeof *counts <= Arena::room_before_piece);
    counts = static_cast<Cell<double>*>(memory) - first;
    row.octaves[shift].store(counts, std::memory_order_release);
  }
  return &counts[time >> shift];
}

void Shard::count_in_row(Row& row, Cell<double>& bucket, const Call& call, double weight,
                         std::uint64_t time, std::uint64_t self, std::uint64_t tree) noexcept {
  constexpr auto relaxed = std::memory_order_relaxed;
  if (time < row.min.load(relaxed)) row.min.store(time, relaxed);
  if (time > row.max.load(relaxed)) row.max.store(time, relaxed);
  row.site.set(call.site_id());
  add_to_tally(row.tally, weight, time, self);
  if (weight != 1)
    row.variance.add(row.variance_terms.next(static_cast<double>(time), weight, tree));
  buckets_.add(bucket, weight);  // Last, since a reader takes it first.
}

void Shard::drop() noexcept {
  dropped_.add(1);
  store_.report_full();
}

}  // namespace stats
RECFN_NAMESPACE_END
