// What `save` needs to know of the formats: their extensions, and how each is written.
#pragma once

#include <recfn/export.hpp>

#include <system_error>

#include "formats/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Equal to std::errc::invalid_argument, with a message that lists the known extensions.
std::error_code unknown_extension(const Trace&);
std::error_code unknown_extension(const Summary&);

/// These two return false for a value that is not a format.
bool write_as(const Trace& trace, TraceFormat format, Sink& file);
bool write_as(const Summary& summary, SummaryFormat format, Sink& file);

}  // namespace formats
RECFN_NAMESPACE_END
