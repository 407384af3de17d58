#include "observers/timeline/dumps/dump_path.hpp"

#include <stdexcept>

#include "base/path_pattern.hpp"
#include "platform/fork.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace dumps {

DumpPath::DumpPath(const std::string& pattern) : first_process_(platform::first_process_id()) {
  const auto refuse = [&](const char* why) {
    throw std::invalid_argument("recfn: dump_path \"" + pattern + "\" " + why);
  };
  const auto format = trace_format_of(pattern);
  format_ = format.value_or(TraceFormat::json);
  if (!format) refuse("must end in .json, .json.gz, .pftrace, .folded or .html");

  const std::string whole = base::anchored(pattern);
  std::string crash = format_ == TraceFormat::json ? whole : whole.substr(0, whole.rfind('.'));
  if (format_ != TraceFormat::json && format_ != TraceFormat::json_gz) crash += ".json";
  numbered_ = {whole, base::with_pid(whole)};
  crash_ = {crash, base::with_pid(crash)};

  constexpr std::size_t longest_number = 20;
  std::size_t longest = whole.size() + sizeof ".json" + longest_number;
  for (std::size_t at = 0; (at = whole.find('%', at)) != std::string::npos; at += 2) {
    const char letter = whole[at + 1];
    if (letter != 'p' && letter != 'n' && letter != '%') refuse("may hold only %p, %n and %%");
    longest += longest_number;
  }
  if (longest >= 4096 || whole.find('\0') != std::string::npos) refuse("cannot name a file");
}

std::string DumpPath::numbered(std::uint64_t number) const {
  Text path;
  expand(numbered_, false, std::to_string(number), path);
  return std::string(path.view());
}

void DumpPath::for_crash(bool with_pid, Text& path) const noexcept {
  expand(crash_, with_pid, "crash", path);
}

void DumpPath::expand(const Patterns& patterns, bool with_pid, std::string_view number,
                      Text& path) const noexcept {
  const std::uint32_t process = platform::process_id();
  const std::string_view pattern = platform::first_process_id() == first_process_ && !with_pid
                                       ? patterns.own
                                       : patterns.of_children;
  path.clear();
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool placeholder = pattern[at] == '%';
    if (placeholder) ++at;
    if (placeholder && pattern[at] == 'p') {
      path << std::uint64_t{process};
    } else {
      path << (placeholder && pattern[at] == 'n' ? number : pattern.substr(at, 1));
    }
  }
}

}  // namespace dumps
RECFN_NAMESPACE_END
