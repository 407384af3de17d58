// Tells which row of the report a scope of a Trace was counted in.
#pragma once

#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include <array>
#include <string>
#include <vector>

#include "model/checked.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

/// Rows that the page lists have their place in that list as their number. The others follow.
class RowIndex {
 public:
  /// `listed` are rows of `summarize(trace)`. The trace must outlive this.
  RowIndex(const Trace& trace, const std::vector<const ScopeStats*>& listed);

  std::uint32_t row_of(std::uint32_t site, bool async) const {
    return rows_[model::site_slot(trace_, site)][async ? 1 : 0];
  }
  std::size_t size() const { return throttled_.size(); }
  std::size_t listed() const { return listed_; }

  /// An overhead budget skipped some of its calls, so it is in no call tree.
  bool is_throttled(std::uint32_t row) const { return throttled_[row] != 0; }

  /// Appends JSON: the number of the site's row if the page lists it, or else its name.
  void append_reference(std::string& out, std::uint32_t site, bool async) const;

 private:
  const Trace& trace_;
  std::size_t listed_;
  std::vector<std::string> names_;                  // by site
  std::vector<std::array<std::uint32_t, 2>> rows_;  // by site, then synchronous or async
  std::vector<char> throttled_;                     // by row
};

}  // namespace formats::report
RECFN_NAMESPACE_END
