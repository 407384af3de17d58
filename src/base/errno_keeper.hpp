// A guard may end between a failed system call and the caller's look at errno.
#pragma once

#include <cerrno>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

class ErrnoKeeper {
 public:
  ErrnoKeeper() noexcept = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

RECFN_BASE_END
