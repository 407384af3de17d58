// Short ways to ask for measures, and to read them.
#pragma once

#include <recfn/summary.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace measures_tests {

template <class Options>
Options with_allocations() {
  Options options;
  options.allocations = true;
  return options;
}

template <class Options>
Options with_cpu() {
  Options options;
  options.cpu = true;
  return options;
}

/// A total and a self amount; -1 where there is none.
using Pair = std::pair<std::int64_t, std::int64_t>;

template <class RowOrNode>
Pair pair_of(const RowOrNode& item, recfn::Measure measure) {
  const recfn::MeasureStats* stats = recfn::find_measure(item.measures, measure);
  if (stats == nullptr) return {-1, -1};
  return {stats->total, stats->self.value_or(-1)};
}

inline Pair pair_of(const recfn::Summary& summary, const char* name, recfn::Measure measure) {
  const recfn::ScopeStats* row = summary.find(name);
  return row != nullptr ? pair_of(*row, measure) : Pair(-1, -1);
}

/// Every measure of every row and path.
inline std::map<std::string, Pair> all_figures(const recfn::Summary& summary) {
  std::map<std::string, Pair> figures;
  const auto add = [&](const std::string& name, const auto& item) {
    for (const recfn::MeasureStats& stats : item.measures) {
      figures[name + " " + std::to_string(static_cast<int>(stats.measure))] =
          pair_of(item, stats.measure);
    }
  };
  for (const recfn::ScopeStats& row : summary.rows) add(row.name, row);
  std::vector<std::string> paths;
  for (const recfn::CallNode& node : summary.tree) {
    const std::string above = node.parent < paths.size() ? paths[node.parent] : "";
    add(paths.emplace_back(above + "/" + node.name), node);
  }
  return figures;
}

}  // namespace measures_tests
