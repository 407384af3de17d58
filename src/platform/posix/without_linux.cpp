// What POSIX alone allows, where linux/ does better.
#include <cerrno>
#include <csignal>

#include "platform/fence.hpp"
#include "platform/host_allocator.hpp"
#include "platform/own_thread.hpp"
#include "platform/posix/call_stack.hpp"
#include "platform/posix/file_status.hpp"
#include "platform/posix/loading.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

bool enable_fence_all_threads() noexcept { return false; }

bool fence_all_threads() noexcept { return false; }

bool caller_may_hold_heap() noexcept { return in_signal_handler(); }

bool has_ended(std::uint32_t process) noexcept {
  const base::ErrnoKeeper keeper;
  return ::kill(static_cast<pid_t>(process), 0) != 0 && errno == ESRCH;
}

std::string read_job_mark(const std::string&) { return {}; }

void write_job_mark(const std::string&, std::string_view) noexcept {}

std::size_t stack_taken_by_tls() noexcept { return 0; }

// The host's threads cannot be counted, so the library's end with the main one.
bool watch_for_end_of_hosts_threads() noexcept { return !main_thread_has_exited(); }

}  // namespace platform
RECFN_NAMESPACE_END
