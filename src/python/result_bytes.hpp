// A Summary or a Trace as bytes, for pickles.
#pragma once

#include <recfn/summary.hpp>
#include <recfn/trace.hpp>

#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace python {

std::string to_bytes(const Summary& summary);
std::string to_bytes(const Trace& trace);

/// These throw std::invalid_argument for bytes that are damaged, or were made by a release whose
/// results have other fields.
void from_bytes(std::string_view bytes, Summary& summary);
void from_bytes(std::string_view bytes, Trace& trace);

}  // namespace python
RECFN_NAMESPACE_END
