// Holds off cancellation of the calling thread, for code that must not unwind.
#pragma once

#include <pthread.h>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

class CancellationShield {
 public:
  CancellationShield() noexcept { ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  CancellationShield(const CancellationShield&) = delete;
  CancellationShield& operator=(const CancellationShield&) = delete;
  ~CancellationShield() { ::pthread_setcancelstate(previous_, nullptr); }

 private:
  int previous_ = 0;
};

RECFN_BASE_END
