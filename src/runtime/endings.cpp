#include "runtime/endings.hpp"

#include <recfn/environment.hpp>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "platform/call_stack.hpp"
#include "platform/clock.hpp"
#include "platform/dying.hpp"
#include "platform/end_signals.hpp"
#include "platform/fork.hpp"
#include "platform/stand_in.hpp"
#include "runtime/report_exceptions.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

using namespace std::chrono_literals;
using platform::StandIn;

constexpr std::chrono::seconds time_for_results = 10s;
// `timeout` and `sudo` deliver one request twice, and systemd may follow it with SIGHUP.
constexpr auto time_for_echo = 25ms;
// For retries after exit() in a handler, where the exiting thread itself may be holding the lock.
constexpr auto time_for_retries_at_exit = 400ms;
constexpr int most_attempts = 400;

constexpr std::uint32_t nobody = 0;
constexpr std::uint32_t finished = ~std::uint32_t{0};

Session* the_session = nullptr;
// Not that of a child made without the fork hook, which may share this very memory.
std::atomic<std::uint32_t> own_process{0};
// The id of the thread that is writing the results, or one of the two above.
std::atomic<std::uint32_t> writer{nobody};
std::atomic<int> first_signal{0};
std::atomic<std::chrono::nanoseconds> first_signal_time{};
std::atomic<int> attempts{0};
std::atomic<bool> exits_in_handler{false};

bool become_writer() noexcept {
  std::uint32_t expected = nobody;
  return writer.compare_exchange_strong(expected, platform::thread_id());
}

bool is_second_signal(int signal) noexcept {
  return (signal != first_signal.load() && signal != SIGHUP) ||
         platform::monotonic_time() - first_signal_time.load() > time_for_echo;
}

// False if it found the heap or a lock in use. `wait` is false to stop waiting.
template <class Wait>
bool write_from_handler(Wait wait) noexcept {
  const auto write = [] { the_session->write_results_so_far(); };
  the_session->cease_periodic_writes();
  StandIn copy(write);
  if (!copy) return write(), true;
  while (copy.outcome() == StandIn::Outcome::running) {
    if (!wait()) return true;
  }
  return copy.outcome() == StandIn::Outcome::done;
}

void on_end_signal(int signal, bool by_timer, bool failed_a_call) noexcept {
  if (platform::process_id() != own_process.load()) return platform::die_now(signal);
  if (first_signal.load() == 0) first_signal_time.store(platform::monotonic_time());
  if (int none = 0; first_signal.compare_exchange_strong(none, signal)) {
    if (!platform::begin_dying(signal, time_for_results)) return;
  } else if (!by_timer) {
    if (is_second_signal(signal)) platform::die_now(first_signal.load());
    return;
  }
  if (!become_writer()) {
    // Otherwise the writer sees the signal when it is done.
    if (writer.load() == finished) platform::die_now(first_signal.load());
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
    if (!failed_a_call)
      return writer.store(nobody), platform::send_signal_after(first_signal.load(), 50us);
    platform::sleep_for(50us);
  }
  platform::die_now(first_signal.load());
}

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

// A shared library's atexit functions are called later, through code that no unwinder gets past.
__attribute__((destructor)) void note_who_exits() {
  if (the_session != nullptr) exits_in_handler.store(platform::in_signal_handler());
}

void finish() noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  const EnabledGuard unobserved(false);
  for (platform::Backoff backoff; !become_writer(); backoff.wait()) {
    if (writer.load() == finished || writer.load() == platform::thread_id()) return;
  }
  if (!exits_in_handler.load() && !platform::in_signal_handler()) {
    run_and_report([] { the_session->finish(); });
  } else if (the_session->has_results()) {
    finish_in_handler();
  }
  writer.store(finished);
  if (first_signal.load() != 0) platform::die_now(first_signal.load());
}

void in_forked_child() {
  own_process.store(platform::process_id());
  first_signal.store(0);
  if (writer.load() != nobody) writer.store(finished);
}

}  // namespace

void finish_at_ending(Session& session) noexcept {
  the_session = &session;
  own_process.store(platform::process_id());
  platform::listen_to_forks_for_good<in_forked_child>();
  // Registered before the host's static objects are made, so it runs after they are destroyed.
  if (std::atexit(&finish) != 0) report_error("cannot arrange to write results at exit");
  if (session.has_results()) platform::replace_default_of_end_signals(&on_end_signal);
}

}  // namespace runtime

bool has_results_to_write() noexcept {
  return runtime::the_session != nullptr && runtime::the_session->has_results();
}

void write_results() noexcept {
  if (runtime::the_session != nullptr) runtime::finish();
}

RECFN_NAMESPACE_END
