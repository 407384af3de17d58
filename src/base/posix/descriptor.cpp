#include "base/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

RECFN_BASE_BEGIN

bool Descriptor::adopt(int number) noexcept {
  struct stat file {};
  number_ = number >= 0 && ::fstat(number, &file) == 0 ? number : -1;
  device_ = static_cast<std::uint64_t>(file.st_dev);
  inode_ = file.st_ino;
  return number_ >= 0;
}

bool Descriptor::inherit(const char* variable) noexcept {
  const char* const text = std::getenv(variable);
  if (text == nullptr) return false;
  adopt(static_cast<int>(std::strtol(text, nullptr, 10)));
  ::unsetenv(variable);
  return ::fcntl(number_, F_SETFD, FD_CLOEXEC) == 0;
}

bool Descriptor::open_to_read(const std::filesystem::path& path, Blocking blocking) noexcept {
  const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (blocking == Blocking::no ? O_NONBLOCK : 0);
  return adopt(::open(path.c_str(), flags));
}

int Descriptor::get() const noexcept {
  struct stat file {};
  const bool same = number_ >= 0 && ::fstat(number_, &file) == 0 &&
                    static_cast<std::uint64_t>(file.st_dev) == device_ && file.st_ino == inode_;
  return same ? number_ : -1;
}

std::uint64_t Descriptor::file_size() const noexcept {
  struct stat file {};
  const bool is_file = ::fstat(number_, &file) == 0 && S_ISREG(file.st_mode);
  return is_file ? static_cast<std::uint64_t>(file.st_size) : 0;
}

int Descriptor::wait_to_read(std::chrono::milliseconds timeout) const noexcept {
  pollfd wanted{number_, POLLIN, 0};
  return ::poll(&wanted, 1, timeout.count() > 0 ? static_cast<int>(timeout.count()) : 0);
}

std::ptrdiff_t Descriptor::read(char* bytes, std::size_t room) const noexcept {
  for (;;) {
    const ssize_t size = ::read(get(), bytes, room);
    if (size >= 0 || errno != EINTR) return size;
  }
}

int Descriptor::close() noexcept {
  const int number = get();
  number_ = -1;
  if (number < 0) return EBADF;
  return ::close(number) == 0 || errno == EINTR ? 0 : errno;
}

RECFN_BASE_END
