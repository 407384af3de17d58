// Windows calls a console's handlers on a thread of their own, where the heap and locks may be
// used.
#include "platform/clock.hpp"
#include "platform/own_thread.hpp"
#include "platform/windows/console.hpp"
#include "runtime/endings/end_requests.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

std::atomic<bool> is_asked{false};
std::atomic<bool> is_written{false};

// A handler that the host added before the library came may yet let the process go on. Until that
// is clear, an exit() is held back.
void* write_results_so_far(void*) {
  if (!become_writer()) return nullptr;
  the_session->cease_periodic_writes();
  the_session->write_results_so_far([]() noexcept {});
  is_written.store(true);
  platform::sleep_for(std::chrono::milliseconds(500));
  is_written.store(false);
  results_writer.store(no_writer);
  is_asked.store(false);
  return nullptr;
}

// A second request does not wait. And the work has a thread of its own, in case it gets stuck.
void write_before_the_end() noexcept {
  platform::OwnThread thread;
  if (is_asked.exchange(true) || thread.start(&write_results_so_far, nullptr) != 0) return;
  thread.detach();
  const std::chrono::nanoseconds deadline = platform::monotonic_time() + time_for_results;
  while (!is_written.load() && results_writer.load() != all_written &&
         platform::monotonic_time() < deadline)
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
