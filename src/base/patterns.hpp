// The patterns that filters take. Matching does not allocate.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// `*` is any run of bytes, `?` any one byte, and a backslash makes the next byte literal.
inline bool matches(std::string_view pattern, std::string_view text) noexcept {
  std::size_t in_pattern = 0;
  std::size_t in_text = 0;
  // Only the latest star ever needs another try, so this takes pattern x text steps at worst.
  std::size_t after_star = 0;
  std::size_t star_reach = 0;
  while (in_text < text.size()) {
    if (in_pattern < pattern.size()) {
      const char byte = pattern[in_pattern];
      if (byte == '*') {
        after_star = ++in_pattern;
        star_reach = in_text;
        continue;
      }
      const bool escaped = byte == '\\' && in_pattern + 1 < pattern.size();
      if (byte == '?' || pattern[escaped ? in_pattern + 1 : in_pattern] == text[in_text]) {
        in_pattern += escaped ? 2 : 1;
        ++in_text;
        continue;
      }
    }
    if (after_star == 0) return false;
    in_pattern = after_star;
    in_text = ++star_reach;
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

RECFN_BASE_END
