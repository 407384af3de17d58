// Numbers and recorded values as text that does not depend on the locale.
#pragma once

#include <recfn/trace.hpp>

#include <charconv>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace model {

/// A floating-point number gets the fewest digits that read back the same.
template <class Number>
void append_number(std::string& out, Number number) {
  char digits[32];
  out.append(digits, std::to_chars(digits, digits + sizeof digits, number).ptr);
}

/// Appends text such as `rows=3, shape=[2, 4], path="a"`.
void append_inputs(std::string& out, const std::vector<Trace::Argument>& inputs);

}  // namespace model
RECFN_NAMESPACE_END
