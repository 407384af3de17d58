// Compresses a stream on its way to another sink.
#pragma once

#include <functional>

#include "formats/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Compresses all that `write` gives to the sink that it is passed.
void write_gzip(Sink& file, const std::function<void(Sink&)>& write);

}  // namespace formats
RECFN_NAMESPACE_END
