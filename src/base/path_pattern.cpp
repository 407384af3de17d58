#include "base/path_pattern.hpp"

#include "base/path_text.hpp"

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
  const std::string folder = text_of(std::filesystem::current_path(error));
  if (error || pattern.empty() || path_from(pattern).has_root_path()) return std::string(pattern);
  std::string text = as_pattern(folder);
  constexpr char separator = on_windows ? '\\' : '/';
  if (text.back() != separator) text += separator;
  return text.append(pattern);
}

std::string with_pid(std::string_view pattern) {
  return has_pid(pattern) ? std::string(pattern) : with_infix(pattern, "%p");
}

std::string with_infix(std::string_view name, std::string_view infix) {
  std::string text(name);
  const std::filesystem::path path = path_from(name);
  std::size_t extension = extension_of(path).size();
  if (extension_of(path) == ".gz") extension += extension_of(path.stem()).size();
  return text.insert(text.size() - extension, "." + std::string(infix));
}

RECFN_BASE_END
