#include "runtime/dumps/dump_path.hpp"

#include <filesystem>
#include <stdexcept>

#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

DumpPath::DumpPath(const std::string& pattern) : pattern_(pattern) {
  const auto refuse = [&](const char* why) {
    throw std::invalid_argument("recfn: dump_path \"" + pattern + "\" " + why);
  };
  const auto format = trace_format_of(pattern);
  format_ = format.value_or(TraceFormat::json);
  if (!format) refuse("must end in .json, .json.gz, .pftrace, .folded or .html");
  if (pattern.front() != '/') {
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::current_path(error);
    if (!error) folder_ = (folder / "").string();
  }
  std::size_t longest = folder_.size() + pattern.size() + sizeof ".json";
  for (std::size_t at = 0; (at = pattern.find('%', at)) != std::string::npos; at += 2) {
    const char letter = pattern[at + 1];
    if (letter != 'p' && letter != 'n' && letter != '%') refuse("may hold only %p, %n and %%");
    longest += 20;
  }
  if (longest >= 4096 || pattern.find('\0') != std::string::npos) refuse("cannot name a file");

  crash_pattern_ = format_ == TraceFormat::json ? pattern : pattern.substr(0, pattern.rfind('.'));
  if (format_ != TraceFormat::json && format_ != TraceFormat::json_gz) crash_pattern_ += ".json";
}

std::string DumpPath::numbered(std::uint64_t number) const {
  Text path;
  expand(pattern_, std::to_string(number), path);
  return std::string(path.view());
}

void DumpPath::for_crash(Text& path) const noexcept { expand(crash_pattern_, "crash", path); }

void DumpPath::expand(std::string_view pattern, std::string_view number,
                      Text& path) const noexcept {
  path.clear();
  path << folder_;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool placeholder = pattern[at] == '%';
    if (placeholder) ++at;
    if (placeholder && pattern[at] == 'p') {
      path << std::uint64_t{platform::process_id()};
    } else {
      path << (placeholder && pattern[at] == 'n' ? number : pattern.substr(at, 1));
    }
  }
}

}  // namespace dumps
RECFN_NAMESPACE_END
