// A descriptor of the library's own. The host may close it, as with closefrom(), and get its number
// again for another file.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Async-signal-safe.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  /// Takes the result of open() or the like, and says whether that is a descriptor.
  bool adopt(int number) noexcept {
    struct stat file {};
    number_ = number >= 0 && ::fstat(number, &file) == 0 ? number : -1;
    device_ = file.st_dev;
    inode_ = file.st_ino;
    return number_ >= 0;
  }

  explicit operator bool() const noexcept { return number_ >= 0; }

  /// Its number; or -1, which every system call refuses, once that stands for another file.
  int get() const noexcept {
    struct stat file {};
    const bool same = number_ >= 0 && ::fstat(number_, &file) == 0 && file.st_dev == device_ &&
                      file.st_ino == inode_;
    return same ? number_ : -1;
  }

  /// Gives 0 or an errno.
  int close() noexcept {
    const int number = get();
    number_ = -1;
    if (number < 0) return EBADF;
    return ::close(number) == 0 || errno == EINTR ? 0 : errno;
  }

 private:
  int number_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

RECFN_BASE_END
