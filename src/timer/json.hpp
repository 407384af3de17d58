// The stored form of measurements. Files outlive releases: a new field must be optional, and any
// other change needs a new version number, with the older ones still read.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include <recfn/timer/measurement.hpp>

RECFN_NAMESPACE_BEGIN
namespace timing {

inline constexpr std::string_view format_name = "recfn-measurements";
inline constexpr int format_version = 1;

struct JsonSource {
  std::string_view name;
  std::uint64_t known_size;                      ///< In bytes, or 0.
  std::function<std::string_view()> next_piece;  ///< Gives an empty one at the end.
  std::string_view path{};                       ///< Empty unless the text is a file's.
};

/// Reads no further than it must to refuse the text. Throws std::invalid_argument for damage, and
/// std::system_error for text that is too large for the limits or for memory. Both name the source.
std::vector<Measurement> read_json(const JsonSource& source);

}  // namespace timing
RECFN_NAMESPACE_END
