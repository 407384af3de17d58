// The sums of the optional measures for `summarize`, kept apart so that other traces do not pay.
#pragma once

#include <cstdint>
#include <vector>

#include "model/checked.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {

class MeasureTally {
 public:
  explicit MeasureTally(const Trace& trace) : trace_(trace) {}

  /// Counts a call that has no place in the tree.
  void add_flat(const Trace::Scope& scope, std::uint32_t row) {
    if (!scope.unfinished)
      of_row(row).total.add(amounts_of(trace_, scope), checked_weight(scope.weight));
  }

  /// `within_parent` is false for a root, and for a call that outlasts its parent.
  void open(const Trace::Scope& scope, bool outermost, bool within_parent) {
    open_.push_back({&scope, outermost, within_parent});
  }

  /// Counts the call that was opened last.
  void close(std::uint32_t row, std::uint32_t node, std::int64_t self_time) {
    const OpenCall call = open_.back();
    open_.pop_back();
    Amounts total = call.children;
    Amounts self;
    if (!call.scope->unfinished) {
      total = amounts_of(trace_, *call.scope);
      for (std::size_t i = 0; i < measure_count; ++i)
        self[i] = total[i] - std::min(total[i], call.children[i]);
      self.wall_time() = static_cast<std::uint64_t>(self_time);
    }
    if (call.within_parent) open_.back().children.add(total);

    const double weight = checked_weight(call.scope->weight);
    if (call.outermost) of_row(row).total.add(total, weight);
    of_row(row).self.add(self, weight);
    of_node(node).total.add(total, weight);
    of_node(node).self.add(self, weight);
  }

  MeasureSums& of_row(std::size_t row) { return grown(rows_, row); }
  MeasureSums& of_node(std::size_t node) { return grown(nodes_, node); }

 private:
  struct OpenCall {
    const Trace::Scope* scope;
    bool outermost;
    bool within_parent;
    Amounts children{};
  };

  static MeasureSums& grown(std::vector<MeasureSums>& sums, std::size_t index) {
    if (index >= sums.size()) sums.resize(index + 1);
    return sums[index];
  }

  const Trace& trace_;
  std::vector<OpenCall> open_;
  std::vector<MeasureSums> rows_;
  std::vector<MeasureSums> nodes_;
};

}  // namespace model
RECFN_NAMESPACE_END
