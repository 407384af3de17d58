// The optional measures in a table for people.
#pragma once

#include <fmt/format.h>

#include <string>

#include "formats/table/grid.hpp"
#include "model/checked.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

/// Three significant digits, in powers of 1000.
inline std::string readable_bytes(std::uint64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "kMGTPE";
  std::size_t prefix = 0;
  double value = static_cast<double>(bytes) / 1000;
  for (; value >= 999.5; ++prefix) value /= 1000;
  return fmt::format("{:.{}f} {}B", value,
                     value < 9.995   ? 2
                     : value < 99.95 ? 1
                                     : 0,
                     prefixes[prefix]);
}

inline std::string readable_amount(model::Unit unit, std::uint64_t amount) {
  if (unit == model::Unit::count) return std::to_string(amount);
  if (unit == model::Unit::bytes) return readable_bytes(amount);
  return readable_time(model::rounded_time(static_cast<double>(amount)));
}

}  // namespace formats
RECFN_NAMESPACE_END
