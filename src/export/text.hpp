// Users' strings are any bytes. These functions keep them plain text in each kind of output.
#pragma once

#include <recfn/detail/config.hpp>

#include <string>
#include <string_view>

#include "model/input_text.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

using model::append_number;

/// Replaces each maximal invalid sequence with U+FFFD, as browsers and Python do.
std::string valid_utf8(std::string_view text);

/// Valid UTF-8 in which controls, and characters that reorder or break a line, are spelt out as
/// `\x1b` or `\u202e`. The ASCII controls in `keep` stay as they are.
std::string printable(std::string_view text, std::string_view keep = {});

/// Appends a quoted JSON string.
void append_json_string(std::string& out, std::string_view text);

/// Appends a JSON number, or a string for NaN and the infinities.
void append_json_double(std::string& out, double value);

}  // namespace formats
RECFN_NAMESPACE_END
