// The JSON reader, for callers that can name where the text came from.
#pragma once

#include <string_view>
#include <vector>

#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN
namespace timing {

/// Throws std::invalid_argument that names `source` and the place in it.
std::vector<Measurement> read_json(std::string_view text, std::string_view source);

}  // namespace timing
RECFN_NAMESPACE_END
