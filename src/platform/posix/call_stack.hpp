// Asks the unwinder how the calling thread came to be here. That takes microseconds, and may
// take a lock.
#pragma once

#include <recfn/detail/config.hpp>

#include <unwind.h>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Whether `test` takes one of the nearest frames.
template <class Test>
bool any_caller(int frames, Test test) noexcept {
  struct Search {
    int frames_left;
    Test test;
    bool found;
  } search{frames, test, false};
  const base::ErrnoKeeper keeper;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* context) {
        Search& self = *static_cast<Search*>(context);
        self.found = self.test(frame);
        return self.found || --self.frames_left == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &search);
  return search.found;
}

bool in_signal_handler() noexcept;

/// For a function that exit() calls, after watch_who_calls_exit().
bool exit_was_called_by_handler() noexcept;
void watch_who_calls_exit() noexcept;

/// Whether the library came with the program, rather than by dlopen. False if that is not known.
bool was_loaded_before_main() noexcept;

/// For a fork hook: whether the fork is that of the C library's daemon().
bool in_daemon_call() noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
