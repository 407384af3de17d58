// A guard may end between a failed system call and the caller's look at errno, or at Windows' last
// error.
#pragma once

#include <cerrno>

#include "base/system.hpp"

RECFN_BASE_BEGIN

#ifdef RECFN_ON_WINDOWS
unsigned long last_system_error() noexcept;
void set_last_system_error(unsigned long error) noexcept;
/// Wine frees a thread's errno before the program's exit callbacks run, and goes on handing out its
/// address. So own_errno() gives the thread with this id another one. Threads exit one at a time.
void set_exiting_thread(unsigned long id) noexcept;
int& own_errno() noexcept;
#else
inline int& own_errno() noexcept { return errno; }
inline unsigned long last_system_error() noexcept { return 0; }
inline void set_last_system_error(unsigned long) noexcept {}
#endif

class ErrnoKeeper {
 public:
  ErrnoKeeper() noexcept = default;
  ErrnoKeeper(const ErrnoKeeper&) = delete;
  ErrnoKeeper& operator=(const ErrnoKeeper&) = delete;
  ~ErrnoKeeper() {
    own_errno() = saved_;
    set_last_system_error(system_error_);
  }

 private:
  unsigned long system_error_ = last_system_error();
  int saved_ = own_errno();
};

RECFN_BASE_END
