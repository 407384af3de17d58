// Starts threads for the library's own work.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>
#include <functional>

#include "base/system.hpp"

#ifndef RECFN_ON_WINDOWS
#include <pthread.h>
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {

/// It takes none of the host's signals, and has a stack of 1 MiB. Each start needs a join or a
/// detach.
class OwnThread {
 public:
  /// Gives 0 or an errno.
  int start(void* (*enter)(void*), void* argument) noexcept;
  /// On Windows, a thread that has not yet begun may never call its function.
  void join() noexcept;
  void detach() noexcept;

 private:
#ifdef RECFN_ON_WINDOWS
  struct Shared;
  Shared* shared_ = nullptr;
#else
  pthread_t thread_{};
#endif
};

/// Linux still counts a thread for a moment after it is joined.
bool is_counted_by_system(std::uint32_t thread_id) noexcept;

/// For a thread of the library's that stays: sees to it that the process still ends with the last
/// of the host's own. False if for that it must end once its work is done. It is one load while the
/// main thread lives.
bool watch_for_end_of_hosts_threads() noexcept;

/// Runs the work, and waits for it, where the host's other threads can neither close its
/// descriptors nor be given their numbers. Of the host's descriptors it has only the standard
/// three. Exceptions come through. Where the system cannot do that, or there is no other thread, it
/// is a plain call.
void run_with_own_descriptors(const std::function<void()>& work);

}  // namespace platform
RECFN_NAMESPACE_END
