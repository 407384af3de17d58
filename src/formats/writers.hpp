// The formats that stream, as `save` calls them. Each has a source file of its own.
#pragma once

#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include "formats/output.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

void write_chrome_json(const Trace& trace, Output& out);
void write_perfetto(const Trace& trace, Output& out);
void write_folded(const Trace& trace, Output& out);
void write_html(const Trace& trace, Output& out);
void write_html(const Summary& summary, Output& out);

}  // namespace formats
RECFN_NAMESPACE_END
