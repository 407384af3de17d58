// Recorded values as text that does not depend on the locale.
#pragma once

#include <recfn/trace.hpp>

#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace model {

/// Appends text such as `rows=3, shape=[2, 4], path="a"`.
void append_inputs(std::string& out, const std::vector<Trace::Argument>& inputs);

}  // namespace model
RECFN_NAMESPACE_END
