#include "base/path_pattern.hpp"

#include <strings.h>

#include <filesystem>

RECFN_BASE_BEGIN

std::string expand_pid(std::string_view pattern, std::uint32_t pid) {
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view pair = pattern.substr(i, 2);
    if (pair == "%p") {
      text += std::to_string(pid);
    } else {
      text += pattern[i];
    }
    if (pair == "%p" || pair == "%%") ++i;
  }
  return text;
}

bool has_pid(std::string_view pattern) { return expand_pid(pattern, 1) != expand_pid(pattern, 2); }

std::string as_pattern(std::string_view path) {
  std::string pattern;
  for (const char byte : path) pattern.append(byte == '%' ? 2 : 1, byte);
  return pattern;
}

std::string anchored(std::string_view pattern) {
  std::error_code error;
  const std::string folder = std::filesystem::current_path(error).native();
  if (error || pattern.empty() || pattern.front() == '/') return std::string(pattern);
  std::string text = as_pattern(folder);
  if (folder != "/") text += '/';
  return text.append(pattern);
}

std::string with_pid(std::string_view pattern) {
  return has_pid(pattern) ? std::string(pattern) : with_infix(pattern, "%p");
}

std::string with_infix(std::string_view name, std::string_view infix) {
  std::string text(name);
  const std::filesystem::path path(name);
  std::size_t extension = path.extension().native().size();
  if (::strcasecmp(path.extension().c_str(), ".gz") == 0) {
    extension += path.stem().extension().native().size();
  }
  return text.insert(text.size() - extension, "." + std::string(infix));
}

RECFN_BASE_END
