// Inside the library a path is text: its own bytes on POSIX, and UTF-8 on Windows.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/system.hpp"

RECFN_BASE_BEGIN

#ifdef RECFN_ON_WINDOWS
/// In both, what is not valid becomes U+FFFD.
std::wstring to_utf16(std::string_view text);
std::string to_utf8(std::wstring_view text);

inline std::filesystem::path path_from(std::string_view text) { return to_utf16(text); }
inline std::string text_of(const std::filesystem::path& path) { return to_utf8(path.native()); }
#else
inline std::filesystem::path path_from(std::string_view text) { return text; }
inline std::string text_of(const std::filesystem::path& path) { return path.native(); }
#endif

/// With its dot, and in lower case.
inline std::string extension_of(const std::filesystem::path& path) {
  std::string extension = text_of(path.extension());
  for (char& c : extension) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return extension;
}

RECFN_BASE_END
