// Windows calls a console's handlers on a thread of their own, so this is much like exit().
#include <recfn/environment.hpp>

#include "platform/clock.hpp"
#include "platform/own_thread.hpp"
#include "platform/windows/console.hpp"
#include "runtime/endings/end_requests.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

// A second request does not wait. And the work has a thread of its own, in case it gets stuck.
void write_before_the_end() noexcept {
  static std::atomic<bool> was_asked{false};
  platform::OwnThread thread;
  const auto write = [](void*) -> void* { return write_results(), nullptr; };
  if (was_asked.exchange(true) || thread.start(write, nullptr) != 0) return;
  thread.detach();
  const std::chrono::nanoseconds deadline = platform::monotonic_time() + time_for_results;
  while (results_writer.load() != all_written && platform::monotonic_time() < deadline)
    platform::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace

void listen_for_end_requests() noexcept {
  platform::call_before_console_ends_process(&write_before_the_end);
}

bool exits_in_signal_handler() noexcept { return false; }

void finish_in_handler() noexcept {}

void die_if_asked_to_end() noexcept {}

}  // namespace runtime
RECFN_NAMESPACE_END
