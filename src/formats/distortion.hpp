// Tells which figures of a Summary are inflated by the cost of measuring.
#pragma once

#include <recfn/summary.hpp>

#include <string>
#include <unordered_set>

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Nothing counts as distorted unless measuring took over a tenth of the run. Then a row or a node
/// does if it makes up over a tenth of its time.
class Distortion {
 public:
  /// The summary must outlive it.
  explicit Distortion(const Summary& summary);

  bool affects(const ScopeStats& row) const { return items_.count(&row) != 0; }
  bool affects(const CallNode& node) const { return items_.count(&node) != 0; }

  /// A sentence that says so and names the options that help; empty if there is nothing to say.
  const std::string& notice() const { return notice_; }

 private:
  std::unordered_set<const void*> items_;
  std::string notice_;
};

}  // namespace formats
RECFN_NAMESPACE_END
