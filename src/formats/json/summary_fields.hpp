// Makes rows and nodes of the JSON objects that a summary's file has for them.
#pragma once

#include <recfn/summary.hpp>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <variant>

RECFN_NAMESPACE_BEGIN
namespace formats {

struct DamagedSummary : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The members of one object that are neither arrays nor objects.
using JsonScalar = std::variant<std::monostate, bool, std::uint64_t, double, std::string>;
using JsonScalars = std::map<std::string, JsonScalar, std::less<>>;

/// These throw DamagedSummary, or Refusal for a later version. `histogram` is empty for a row that
/// has none.
ScopeStats row_from(const JsonScalars& members, Histogram histogram);
CallNode node_from(const JsonScalars& members, std::size_t index);
void take_summary_facts(const JsonScalars& members, Summary& summary);

}  // namespace formats
RECFN_NAMESPACE_END
