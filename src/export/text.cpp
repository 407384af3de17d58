// UTF-8 repair, and the escapes built on it.
#include "export/text.hpp"

#include <cmath>

RECFN_NAMESPACE_BEGIN
namespace formats {
namespace {

struct Character {
  char32_t code;
  std::string_view bytes;
};

/// Takes one character off the front of `text`, by table 3-7 of the Unicode standard.
Character take_character(std::string_view& text) {
  const auto take = [&](std::size_t size) {
    const std::string_view bytes = text.substr(0, size);
    text.remove_prefix(size);
    return bytes;
  };
  constexpr Character replacement{0xFFFD, "\xEF\xBF\xBD"};

  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, take(1)};
  if (lead < 0xC2 || lead > 0xF4) {
    take(1);
    return replacement;
  }
  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte's range rules out overlong forms, surrogates and codes past U+10FFFF.
  unsigned low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  unsigned high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i, low = 0x80, high = 0xBF) {
    const unsigned byte = i < text.size() ? static_cast<unsigned char>(text[i]) : 0;
    if (byte < low || byte > high) {
      take(i);
      return replacement;
    }
    code = code << 6 | (byte & 0x3F);
  }
  return {code, take(size)};
}

void append_hex_escape(std::string& out, std::string_view prefix, char32_t code, int digits) {
  out += prefix;
  while (digits-- > 0) out += "0123456789abcdef"[code >> (4 * digits) & 15];
}

bool is_wide_control(char32_t code) {
  return (code >= 0x80 && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string out;
  while (!text.empty()) out += take_character(text).bytes;
  return out;
}

std::string printable(std::string_view text, std::string_view keep) {
  std::string out;
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if ((code < 0x20 || code == 0x7F) && keep.find(bytes[0]) == std::string_view::npos) {
      append_hex_escape(out, "\\x", code, 2);
    } else if (is_wide_control(code)) {
      append_hex_escape(out, "\\u", code, 4);
    } else {
      out += bytes;
    }
  }
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code < 0x20 || code == 0x7F || is_wide_control(code)) {
      append_hex_escape(out, "\\u", code, 4);
    } else if (code < 0x80) {
      if (code == '"' || code == '\\') out += '\\';
      out += bytes[0];
    } else {
      out += bytes;
    }
  }
  out += '"';
}

void append_json_double(std::string& out, double value) {
  if (std::isfinite(value)) {
    append_number(out, value);
  } else {
    out += std::isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  }
}

}  // namespace formats
RECFN_NAMESPACE_END
