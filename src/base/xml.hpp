// Keeps users' text plain in an SVG.
#pragma once

#include <string>
#include <string_view>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Escapes printable text for the content of an element.
inline std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
  }
  return escaped;
}

RECFN_BASE_END
