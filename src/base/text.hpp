// Users' strings are any bytes. These functions keep them plain text in each kind of output.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/namespace.hpp"
#include "base/to_chars.hpp"

RECFN_BASE_BEGIN

/// A floating-point number gets the fewest digits that read back the same.
template <class Number>
void append_number(std::string& out, Number number) {
  char digits[32];
  out.append(digits, base::to_chars(digits, digits + sizeof digits, number).ptr);
}

/// Replaces each maximal invalid sequence with U+FFFD, as browsers and Python do.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 in which controls, and characters that reorder or break a line, are spelt out as
/// `\x1b` or `\u202e`. The ASCII controls in `keep` stay as they are.
std::string printable(std::string_view text, std::string_view keep = {});

/// The columns that printable text takes in a terminal.
std::size_t display_width(std::string_view text);

/// Appends a quoted JSON string.
void append_json_string(std::string& out, std::string_view text);

/// Appends a JSON number, or a string for NaN and the infinities.
void append_json_double(std::string& out, double value);

RECFN_BASE_END
