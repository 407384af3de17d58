// The running sums behind `summarize`, shaped for a loop that visits tens of millions of scopes.
#pragma once

#include <recfn/summary.hpp>

#include <algorithm>
#include <limits>
#include <vector>

#include "model/checked.hpp"
#include "model/estimates.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {

/// Counts by bucket in an array that covers only the powers of two seen so far.
class DenseCounts {
 public:
  void add(std::uint32_t bucket, double weight) {
    if (RECFN_DETAIL_UNLIKELY(bucket - first_ >= counts_.size())) cover(bucket);
    counts_[bucket - first_] += weight;
  }

  Histogram to_histogram() const {
    Histogram histogram;
    for (std::uint32_t i = 0; i < counts_.size(); ++i) {
      if (counts_[i] == 0) continue;
      histogram.add(std::chrono::nanoseconds(Histogram::lowest_in(first_ + i)), counts_[i]);
    }
    return histogram;
  }

 private:
  RECFN_DETAIL_NOINLINE void cover(std::uint32_t bucket) {
    constexpr std::uint32_t step = 128;
    const std::uint32_t start = bucket / step * step;
    if (counts_.empty()) first_ = start;
    if (start < first_) {
      counts_.insert(counts_.begin(), first_ - start, 0.0);
      first_ = start;
    } else {
      counts_.resize(start + step - first_);
    }
  }

  std::uint32_t first_ = 0;
  std::vector<double> counts_;
};

/// A call that lost children has their time as its own. A few such calls among many do no harm, as
/// at the start of a flight recorder's ring.
class SelfTime {
 public:
  void add(double time, bool children_lost) {
    all_ += time;
    if (RECFN_DETAIL_UNLIKELY(children_lost)) doubtful_ += time;
  }
  std::optional<std::chrono::nanoseconds> if_known() const {
    return doubtful_ <= all_ / 100 ? std::optional(rounded_time(all_)) : std::nullopt;
  }

 private:
  double all_ = 0;
  double doubtful_ = 0;
};

/// One row's sums. Doubles hold whole nanoseconds exactly up to 104 days, and cannot overflow.
class RowTally {
 public:
  void add_call(std::int64_t duration, double weight, bool unfinished, std::uint64_t tree) {
    const double time = static_cast<double>(duration) * weight;
    calls_ += weight;
    sum_ += time;
    min_ = std::min(min_, duration);
    max_ = std::max(max_, duration);
    unfinished_ += unfinished ? 1 : 0;
    if (RECFN_DETAIL_UNLIKELY(weight != 1)) {
      estimated_ = true;
      variance_ += terms_.next(static_cast<double>(duration), weight, tree);
    }
    // An array for each row would take too much memory when most names are rare.
    if (++samples_ <= 32) {
      sparse_.add(std::chrono::nanoseconds(duration), weight);
    } else {
      dense_.add(Histogram::bucket_of(static_cast<std::uint64_t>(duration)), weight);
    }
  }

  /// Counts a call in `total` unless an earlier one is still open on the same thread, and says
  /// whether it did.
  bool add_if_outermost(std::size_t thread, std::int64_t begin, std::int64_t end, double weight) {
    const bool outermost = thread != open_thread_ || begin >= open_until_ || begin < open_since_;
    if (outermost) {
      total_ += static_cast<double>(end - begin) * weight;
      open_thread_ = thread;
      open_since_ = begin;
      open_until_ = end;
    }
    open_until_ = std::max(open_until_, end);
    return outermost;
  }

  void add_self(double time, bool children_lost) { self_.add(time, children_lost); }
  double variance() const { return variance_; }

  /// `nested` says whether the calls came with their parents.
  void fill(ScopeStats& row, bool nested) const {
    row.estimated = estimated_;
    row.calls = static_cast<std::uint64_t>(rounded(calls_));
    row.samples = samples_;
    row.unfinished = unfinished_;
    row.sampling_rate = std::min(1.0, static_cast<double>(samples_) / calls_);
    row.sum = rounded_time(sum_);
    row.total = nested ? rounded_time(total_) : row.sum;
    if (nested) row.self = self_.if_known();
    row.min = std::chrono::nanoseconds(min_);
    row.max = std::chrono::nanoseconds(max_);
    row.histogram = dense_.to_histogram();
    row.histogram.merge(sparse_);
  }

 private:
  double calls_ = 0;
  double sum_ = 0;
  double total_ = 0;
  SelfTime self_;
  double variance_ = 0;
  VarianceTerms terms_;
  std::int64_t min_ = std::numeric_limits<std::int64_t>::max();
  std::int64_t max_ = 0;
  std::uint64_t samples_ = 0;
  std::uint64_t unfinished_ = 0;
  std::size_t open_thread_ = 0;
  std::int64_t open_since_ = 0;
  std::int64_t open_until_ = 0;
  bool estimated_ = false;
  DenseCounts dense_;
  Histogram sparse_;
};

/// The call tree, with a hash table from a parent and a row to their node.
class TreeTally {
 public:
  struct Node {
    std::uint32_t parent = CallNode::none;
    std::uint32_t row = 0;
    double calls = 0;
    double total = 0;
    SelfTime self{};
    bool estimated = false;
  };

  /// Finds or adds the node.
  std::uint32_t child(std::uint32_t parent, std::uint32_t row) {
    const std::uint32_t found = slot_for(parent, row);
    return RECFN_DETAIL_LIKELY(found != CallNode::none) ? found : add(parent, row);
  }

  Node& operator[](std::uint32_t index) { return nodes_[index]; }
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  std::uint32_t& slot_for(std::uint32_t parent, std::uint32_t row) {
    const std::uint64_t hash = (std::uint64_t{parent} << 32 | row) * 0x9E3779B97F4A7C15;
    for (std::size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      std::uint32_t& slot = slots_[at];
      if (slot == CallNode::none) return slot;
      if (nodes_[slot].parent == parent && nodes_[slot].row == row) return slot;
    }
  }

  RECFN_DETAIL_NOINLINE std::uint32_t add(std::uint32_t parent, std::uint32_t row) {
    if (nodes_.size() >= slots_.size() / 4) {
      slots_.assign(slots_.size() * 2, CallNode::none);
      --shift_;
      for (std::uint32_t i = 0; i < nodes_.size(); ++i) {
        slot_for(nodes_[i].parent, nodes_[i].row) = i;
      }
    }
    const auto index = static_cast<std::uint32_t>(nodes_.size());
    nodes_.push_back({parent, row});
    slot_for(parent, row) = index;
    return index;
  }

  std::vector<Node> nodes_;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(256, CallNode::none);
  int shift_ = 64 - 8;
};

}  // namespace model
RECFN_NAMESPACE_END
