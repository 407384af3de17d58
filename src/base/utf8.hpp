// Reads UTF-8 from text that may be any bytes. Async-signal-safe.
#pragma once

#include <cstddef>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

struct Character {
  /// U+FFFD if the bytes are not valid.
  char32_t code;
  /// If not valid, the longest run that could have begun a character, and at least one byte.
  std::string_view bytes;
  bool valid;

  std::string_view repaired() const noexcept { return valid ? bytes : "\xEF\xBF\xBD"; }
};

/// Takes one character off the front of a text that is not empty, by table 3-7 of Unicode.
inline Character take_character(std::string_view& text) noexcept {
  const auto take = [&](std::size_t size) {
    const std::string_view bytes(text.data(), size);
    text.remove_prefix(size);
    return bytes;
  };
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, take(1), true};
  if (lead < 0xC2 || lead > 0xF4) return {0xFFFD, take(1), false};

  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF.
  unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i, low = 0x80, high = 0xBF) {
    const unsigned byte = i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
    if (byte < low || byte > high) return {0xFFFD, take(i), false};
    code = code << 6 | (byte & 0x3F);
  }
  return {code, take(size), true};
}

/// Cuts to at most `limit` bytes, and not inside a character.
inline std::string_view cut_text(std::string_view text, std::size_t limit) noexcept {
  if (text.size() <= limit) return text;
  for (std::size_t back = 0; back < 4 && back <= limit; ++back) {
    if ((static_cast<unsigned char>(text[limit - back]) & 0xC0) != 0x80) {
      return {text.data(), limit - back};
    }
  }
  return {text.data(), limit};
}

/// Whether it steers a terminal, breaks a line or changes the direction of text.
constexpr bool is_control(char32_t code) noexcept {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

RECFN_BASE_END
