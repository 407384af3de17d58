// What `merge` and `diff` share: making rows of different summaries comparable, and adding them.
#pragma once

#include <recfn/summary.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace model {

void add_row(ScopeStats& sum, const ScopeStats& row);

/// Lets `change` edit the name and place of each row, and has the row's nodes follow.
void edit_rows(Summary& summary, const std::function<void(ScopeStats&)>& change);

/// Names each function as if all these summaries had come from one process.
void name_together(std::vector<Summary>& summaries);

inline std::string process_label(const std::string& name, std::uint64_t id) {
  return (name.empty() ? "process" : name) + " (" + std::to_string(id) + ")";
}

inline std::string within_process(const std::string& process, const std::string& thread) {
  return thread.empty() ? process : process + " / " + thread;
}

}  // namespace model
RECFN_NAMESPACE_END
