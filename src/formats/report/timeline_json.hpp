// The calls of a Trace by thread, for the report's timeline and its lists of slowest calls.
#pragma once

#include <recfn/trace.hpp>

#include <string>

#include "formats/report/row_index.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

/// A JSON object, which script/tracks.js reads. Its size does not grow with the number of scopes.
std::string timeline_json(const Trace& trace, const RowIndex& rows);

}  // namespace formats::report
RECFN_NAMESPACE_END
