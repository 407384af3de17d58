// The call tree in which each task is under the scope that submitted it, whichever thread ran it.
#pragma once

#include <recfn/trace.hpp>

#include <string>

#include "formats/report/row_index.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

/// A JSON object with the `limit` largest nodes, which script/trees.js reads; or `null` if the
/// trace has no task or no call tree.
std::string task_tree_json(const Trace& trace, const RowIndex& rows, std::size_t limit);

}  // namespace formats::report
RECFN_NAMESPACE_END
