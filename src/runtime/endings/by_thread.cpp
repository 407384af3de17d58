// A thread that waits for this writes the results, while the host's threads run on.
#include <recfn/environment.hpp>

#include <new>

#include "platform/background_thread.hpp"
#include "platform/clock.hpp"
#include "platform/posix/dying.hpp"
#include "runtime/endings/end_requests.hpp"
#include "runtime/endings/first_signal.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using platform::BackgroundThread;

BackgroundThread* ending_thread = nullptr;
std::atomic<bool> exit_is_waiting{false};

std::chrono::nanoseconds write_if_asked() noexcept {
  if (exit_is_waiting.load()) {
    // To stop the observers would wait for that thread, which may be inside one.
    the_session->cease_periodic_writes();
    the_session->write_results_so_far([]() noexcept {});
    exit_is_waiting.store(false);
  }
  if (first_signal() != 0) write_results();
  die_if_asked_to_end();
  return BackgroundThread::until_woken;
}

// The interrupted thread is held back, but not for long: it may be inside malloc.
void on_end_signal(int signal, const siginfo_t*, const void*) noexcept {
  if (!is_first_signal(signal)) return;
  if (!ending_thread->is_started()) return platform::die_now(signal);
  ending_thread->wake();
  for (int step = 0; step < 100; ++step) platform::sleep_for(std::chrono::milliseconds(5));
}

}  // namespace

void listen_for_end_requests() noexcept {
  alignas(BackgroundThread) static char room[sizeof(BackgroundThread)];
  ending_thread =
      new (room) BackgroundThread("recfn-ending", &write_if_asked, BackgroundThread::until_woken,
                                  BackgroundThread::InChild::resumes);
  run_and_report([] { ending_thread->start_or_throw(); });
  listen_for_end_signals(&on_end_signal);
}

void finish_in_handler() noexcept {
  if (!ending_thread->is_started()) return;
  const std::chrono::nanoseconds deadline = platform::monotonic_time() + time_for_results;
  exit_is_waiting.store(true);
  ending_thread->wake();
  while (exit_is_waiting.load() && platform::monotonic_time() < deadline)
    platform::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace runtime
RECFN_NAMESPACE_END
