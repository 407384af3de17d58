#include "base/text.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/utf8.hpp"

RECFN_BASE_BEGIN
namespace {

void append_hex_escape(std::string& out, std::string_view prefix, char32_t code, int digits) {
  out += prefix;
  while (digits-- > 0) out += "0123456789abcdef"[code >> (4 * digits) & 15];
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string out;
  while (!text.empty()) out += take_character(text).repaired();
  return out;
}

std::string printable(std::string_view text, std::string_view keep) {
  std::string out;
  while (!text.empty()) {
    const Character character = take_character(text);
    const char32_t code = character.code;
    if (!is_control(code) || keep.find(character.bytes[0]) != std::string_view::npos) {
      out += character.repaired();
    } else if (code < 0x80) {
      append_hex_escape(out, "\\x", code, 2);
    } else {
      append_hex_escape(out, "\\u", code, 4);
    }
  }
  return out;
}

std::size_t display_width(std::string_view text) {
  // An accent that is written after its letter, as in file names from macOS, takes no column.
  std::string letters;
  while (!text.empty()) {
    const Character character = take_character(text);
    if (character.code < 0x300 || character.code > 0x36F) letters += character.bytes;
  }
  // fmt knows which characters are wide, and tells only through the padding that it adds.
  const std::size_t field = 2 * letters.size();
  return field + letters.size() - fmt::formatted_size("{:<{}}", letters, field);
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const Character character = take_character(text);
    const char32_t code = character.code;
    if (is_control(code)) {
      append_hex_escape(out, "\\u", code, 4);
    } else {
      if (code == '"' || code == '\\') out += '\\';
      out += character.repaired();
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

RECFN_BASE_END
