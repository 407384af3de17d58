// Names the rows of a table and the slices of a timeline, so that no two functions look the same.
#pragma once

#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include <string>
#include <tuple>
#include <vector>

#include "base/site_name.hpp"

RECFN_NAMESPACE_BEGIN
namespace model {

/// For each site, its shortest spelling that no other function or given name has.
std::vector<std::string> distinct_names(const std::vector<base::SiteName>& sites);

/// The same by site_slot.
std::vector<std::string> distinct_names(const Trace& trace);

/// Of the guards that share a row, the row shows the place that comes first by this.
inline auto place_rank(std::string_view file, std::uint32_t line) noexcept {
  return std::tuple(file.empty(), file, line);
}

/// A node with the name and place of its row.
inline CallNode node_of(const ScopeStats& row, std::uint32_t parent) {
  CallNode node{row.name, row.thread, row.inputs, parent};
  node.function = row.function;
  node.file = row.file;
  node.line = row.line;
  return node;
}

/// The same for a row and its nodes, and different between rows that have nodes.
template <class RowOrNode>
auto row_key(const RowOrNode& item) noexcept {
  return std::tie(item.name, item.thread, item.inputs, item.file, item.line);
}

}  // namespace model
RECFN_NAMESPACE_END
