#include "runtime/endings/first_signal.hpp"

#include "platform/clock.hpp"
#include "platform/fork.hpp"
#include "platform/posix/call_stack.hpp"
#include "platform/posix/dying.hpp"
#include "platform/process.hpp"
#include "runtime/endings/end_requests.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {
namespace {

// `timeout` and `sudo` deliver one request twice, and systemd may follow it with SIGHUP.
constexpr std::chrono::milliseconds time_for_echo{25};

// Not that of a child made without the fork hook, which may share this very memory.
std::atomic<std::uint32_t> own_process{0};
std::atomic<int> first_number{0};
std::atomic<std::chrono::nanoseconds> first_signal_time{};

void forget_signal_in_child() {
  own_process.store(platform::process_id());
  first_number.store(0);
}

}  // namespace

void listen_for_end_signals(platform::EndSignalFunction function) noexcept {
  own_process.store(platform::process_id());
  platform::listen_to_forks_for_good<forget_signal_in_child>();
  platform::replace_default_of_end_signals(function);
}

bool is_first_signal(int signal) noexcept {
  if (platform::process_id() != own_process.load()) return platform::die_now(signal), false;
  if (first_signal() == 0) first_signal_time.store(platform::monotonic_time());
  if (int none = 0; first_number.compare_exchange_strong(none, signal))
    return platform::begin_dying(signal, time_for_results);
  if (is_second_signal(signal)) platform::die_now(first_signal());
  return false;
}

bool is_second_signal(int signal) noexcept {
  return (signal != first_signal() && signal != SIGHUP) ||
         platform::monotonic_time() - first_signal_time.load() > time_for_echo;
}

int first_signal() noexcept { return first_number.load(); }

bool exits_in_signal_handler() noexcept { return platform::exit_was_called_by_handler(); }

void die_if_asked_to_end() noexcept {
  if (first_signal() != 0) platform::die_now(first_signal());
}

}  // namespace runtime
RECFN_NAMESPACE_END
