// Starts threads for the library's own work.
#pragma once

#include <recfn/detail/config.hpp>

#include <pthread.h>

#include <functional>

RECFN_NAMESPACE_BEGIN
namespace platform {

/// As pthread_create. The thread takes none of the host's signals, and has a stack of 1 MiB.
int start_own_thread(pthread_t& thread, void* (*enter)(void*), void* argument) noexcept;

/// For a thread of the library's that stays: sees to it that the process still ends with the last
/// of the host's own. It is one load while the main thread lives.
void watch_for_end_of_hosts_threads() noexcept;

/// Runs the work, and waits for it, where the host's other threads can neither close its
/// descriptors nor be given their numbers. Of the host's descriptors it has only the standard
/// three. Exceptions come through. Where the system cannot do that, or there is no other thread, it
/// is a plain call.
void run_with_own_descriptors(const std::function<void()>& work);

}  // namespace platform
RECFN_NAMESPACE_END
