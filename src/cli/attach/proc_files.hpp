// Reads what /proc tells of a process. A file that cannot be read is empty.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace cli {

inline std::string proc_folder(std::uint32_t process) { return "/proc/" + std::to_string(process); }

inline std::string whole_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

/// The value of a line such as "Uid:" in the folder's `status`.
inline std::string status_field(const std::string& folder, std::string_view name) {
  const std::string text = "\n" + whole_file(folder + "/status");
  const std::string start = "\n" + std::string(name) + ":\t";
  const std::size_t at = text.find(start);
  if (at == std::string::npos) return "";
  const std::size_t value = at + start.size();
  return text.substr(value, text.find('\n', value) - value);
}

}  // namespace cli
RECFN_NAMESPACE_END
