// A guard may end between a failed system call and the caller's look at errno.
#pragma once

#include <recfn/detail/config.hpp>

#include <cerrno>

RECFN_NAMESPACE_BEGIN
namespace platform {

class ErrnoKeeper {
 public:
  ErrnoKeeper() noexcept = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace platform
RECFN_NAMESPACE_END
