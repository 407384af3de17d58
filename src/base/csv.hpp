// Cells of CSV that are safe to open in a spreadsheet.
#pragma once

#include <string>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// `text` must hold no control characters but tabs and line breaks.
inline std::string csv_cell(std::string text) {
  // A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe
  // leads.
  const std::size_t first = text.find_first_not_of(" \"");
  if (first != text.npos && std::string_view("=+-@\t\r\n").find(text[first]) != text.npos) {
    text.insert(0, 1, '\'');
  }
  // Some spreadsheets also split at semicolons and tabs.
  if (text.find_first_of(",;\"\t\r\n") == text.npos) return text;
  std::string quoted = "\"";
  for (const char byte : text) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

RECFN_BASE_END
