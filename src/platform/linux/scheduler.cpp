#include "platform/scheduler.hpp"

#include <sys/resource.h>

#include <charconv>

#include "base/errno_keeper.hpp"
#include "platform/system_file.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

ThreadSwitches thread_switches() noexcept {
  const base::ErrnoKeeper keeper;
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return {static_cast<std::uint64_t>(usage.ru_nvcsw), static_cast<std::uint64_t>(usage.ru_nivcsw)};
}

// The file has the time on a CPU, the time in a run queue, and a count. A kernel that keeps no such
// figures writes zeros.
std::optional<std::chrono::nanoseconds> thread_queue_time() noexcept {
  char buffer[80];
  const std::string_view line = read_first_line("/proc/thread-self/schedstat", buffer);
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos || line == "0 0 0") return std::nullopt;
  std::int64_t time = 0;
  std::from_chars(line.data() + space + 1, line.data() + line.size(), time);
  return std::chrono::nanoseconds(time);
}

}  // namespace platform
RECFN_NAMESPACE_END
