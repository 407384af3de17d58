// Holds off cancellation of the calling thread, for code that must not unwind.
#pragma once

#include "base/system.hpp"

#ifndef RECFN_ON_WINDOWS
#include <pthread.h>
#endif

RECFN_BASE_BEGIN

#ifdef RECFN_ON_WINDOWS
struct [[maybe_unused]] CancellationShield {};
#else
class CancellationShield {
 public:
  CancellationShield() noexcept { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  CancellationShield(const CancellationShield&) = delete;
  CancellationShield& operator=(const CancellationShield&) = delete;
  ~CancellationShield() { ::pthread_setcancelstate(previous_, nullptr); }

 private:
  int previous_ = 0;
};
#endif

RECFN_BASE_END
