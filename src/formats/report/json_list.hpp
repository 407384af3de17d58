// The report's bulk data is JSON lists without keys, which keeps the file small.
#pragma once

#include <recfn/detail/config.hpp>

#include <string>

#include "base/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats::report {

/// Writes the comma that the next item of an open list needs, and returns `out`.
inline std::string& next_item(std::string& out) {
  if (!out.empty() && out.back() != '[') out += ',';
  return out;
}

template <class... Integers>
void append_items(std::string& out, Integers... numbers) {
  (base::append_number(next_item(out), numbers), ...);
}

}  // namespace formats::report
RECFN_NAMESPACE_END
