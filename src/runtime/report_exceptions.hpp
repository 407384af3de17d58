// Work that the library does on its own account has no caller, and must not end the host.
#pragma once

#include <recfn/errors.hpp>

#include <exception>
#include <string_view>

#include "base/cancellation_shield.hpp"
#include "base/errno_keeper.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace runtime {

inline void report_exception(const std::exception& failure) noexcept {
  // The default handler adds the same prefix.
  constexpr std::string_view prefix = "recfn: ";
  std::string_view message = failure.what();
  if (message.substr(0, prefix.size()) == prefix) message.remove_prefix(prefix.size());
  report_error(message);
}

/// Sends what the action throws to the error handler.
template <class Action>
void run_and_report(Action action) noexcept {
  const base::ErrnoKeeper keeper;
  const base::CancellationShield shield;
  try {
    action();
  } catch (const std::exception& failure) {
    report_exception(failure);
  }
}

}  // namespace runtime
RECFN_NAMESPACE_END
