// The other threads are stopped, and a copy of the process writes the results.
#include "platform/clock.hpp"
#include "platform/linux/dying.hpp"
#include "platform/linux/process_copy.hpp"
#include "platform/process.hpp"
#include "runtime/endings/end_requests.hpp"
#include "runtime/endings/first_signal.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using namespace std::chrono_literals;
using platform::ProcessCopy;

// For retries after exit() in a handler, where the exiting thread itself may be holding the lock.
constexpr auto time_for_retries_at_exit = 400ms;
constexpr int most_attempts = 400;

std::atomic<int> attempts{0};

// False if it found the heap or a lock in use. `wait` is false to stop waiting.
template <class Wait>
bool write_from_handler(Wait wait) noexcept {
  const auto write = [] { the_session->write_results_so_far(&ProcessCopy::done_with_locks); };
  the_session->cease_periodic_writes();
  ProcessCopy copy(write);
  if (!copy) return write(), true;
  while (copy.outcome() == ProcessCopy::Outcome::running) {
    if (!wait()) return true;
  }
  return copy.outcome() == ProcessCopy::Outcome::done;
}

void on_end_signal(int signal, const siginfo_t* info, const void* registers) noexcept {
  const bool is_retry = first_signal() != 0 && info != nullptr && info->si_code == SI_TIMER;
  if (!is_retry && !is_first_signal(signal)) return;
  if (!become_writer()) {
    // Otherwise the writer sees the signal when it is done.
    if (results_writer.load() == all_written) platform::die_now(first_signal());
    return;
  }

  const auto wait = [] {
    const int next = platform::wait_for_end_signal(500us);
    return next == 0 || !is_second_signal(next);
  };
  for (platform::stop_other_threads(); !write_from_handler(wait); platform::stop_other_threads()) {
    if (++attempts == most_attempts) {
      platform::write_error_line("cannot write the results: the heap or a lock stays in use");
      break;
    }
    // A thread was inside malloc or the like, and is given a moment to come out. It may be this
    // one.
    platform::resume_other_threads();
    if (!platform::has_failed_a_call(registers))
      return results_writer.store(no_writer), platform::send_signal_after(first_signal(), 50us);
    platform::sleep_for(50us);
  }
  platform::die_now(first_signal());
}

}  // namespace

void listen_for_end_requests() noexcept { listen_for_end_signals(&on_end_signal); }

void finish_in_handler() noexcept {
  const std::chrono::nanoseconds began = platform::monotonic_time();
  const auto wait = [&] {
    platform::sleep_for(500us);
    return platform::monotonic_time() - began < time_for_results;
  };
  while (!write_from_handler(wait)) {
    if (platform::monotonic_time() - began < time_for_retries_at_exit) continue;
    return platform::write_error_line(
        "cannot write the results: exit() was called by a signal handler while the heap or a lock "
        "was in use");
  }
}

}  // namespace runtime
RECFN_NAMESPACE_END
