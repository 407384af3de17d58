// Work that the library does on its own account has no caller, and must not end the host.
#pragma once

#include <recfn/errors.hpp>

#include <csignal>
#include <exception>
#include <string_view>

#include "platform/errno_keeper.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

/// While it lives, a write to a closed pipe or past the limit on file sizes fails, and does not
/// kill the process.
class WriteSignalShield {
 public:
  WriteSignalShield() noexcept;
  WriteSignalShield(const WriteSignalShield&) = delete;
  WriteSignalShield& operator=(const WriteSignalShield&) = delete;
  ~WriteSignalShield();

 private:
  sigset_t previous_mask_{};
  sigset_t pending_before_{};
};

/// Writes all of the text to stderr, as far as that can be done.
void write_to_stderr(std::string_view text) noexcept;

void report_exception(const std::exception& failure) noexcept;

/// Sends what the action throws to the error handler.
template <class Action>
void run_and_report(Action action) noexcept {
  const platform::ErrnoKeeper keeper;
  const platform::CancellationShield shield;
  try {
    action();
  } catch (const std::exception& failure) {
    report_exception(failure);
  }
}

}  // namespace runtime
RECFN_NAMESPACE_END
