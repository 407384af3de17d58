// std::to_chars, also for floating point, which libstdc++ has only from version 11.
#pragma once

#include <charconv>

#include "base/namespace.hpp"

#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 11
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

RECFN_BASE_BEGIN

/// The same digits as the standard's, though it may choose otherwise whether to use an exponent. It
/// does not allocate. The buffer must be large enough.
template <class Real, class = std::enable_if_t<std::is_floating_point_v<Real>>>
std::to_chars_result to_chars(char* first, char* last, Real value) {
  return {fmt::format_to_n(first, static_cast<std::size_t>(last - first), "{}", value).out, {}};
}

/// Only for std::chars_format::fixed.
inline std::to_chars_result to_chars(char* first, char* last, double value, std::chars_format) {
  char shortest[32]{};
  to_chars(shortest, shortest + sizeof shortest - 1, value);
  const char* exponent = std::strchr(shortest, 'e');
  if (exponent == nullptr) return to_chars(first, last, value);
  const char* point = std::strchr(shortest, '.');
  const int fraction = point == nullptr ? 0 : static_cast<int>(exponent - point - 1);
  const int decimals = std::max(fraction - std::atoi(exponent + 1), 0);
  const auto room = static_cast<std::size_t>(last - first);
  return {fmt::format_to_n(first, room, "{:.{}f}", value, decimals).out, {}};
}

RECFN_BASE_END
#endif

RECFN_BASE_BEGIN
using std::to_chars;
RECFN_BASE_END
