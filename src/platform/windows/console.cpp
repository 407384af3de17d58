#include "platform/windows/console.hpp"

#include <csignal>

#include "base/windows/api.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

void (*before_the_end)() noexcept = nullptr;

// The C runtime's own handler, which calls those of signal(), may come after ours.
bool has_default_action(int signal) noexcept {
  const auto action = std::signal(signal, SIG_IGN);
  std::signal(signal, action);
  return action == SIG_DFL;
}

// Services are told when any user logs off, and go on.
BOOL WINAPI on_console_event(DWORD event) {
  if (event == CTRL_CLOSE_EVENT || (event == CTRL_C_EVENT && has_default_action(SIGINT)) ||
      (event == CTRL_BREAK_EVENT && has_default_action(SIGBREAK)))
    before_the_end();
  return FALSE;
}

}  // namespace

void call_before_console_ends_process(void (*function)() noexcept) noexcept {
  before_the_end = function;
  ::SetConsoleCtrlHandler(&on_console_event, TRUE);
}

}  // namespace platform
RECFN_NAMESPACE_END
