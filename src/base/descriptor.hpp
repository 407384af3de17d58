// A descriptor of the library's own. The host may close it, as with closefrom(), and get its number
// again for another file.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

/// Async-signal-safe. A failure leaves its cause in errno.
class Descriptor {
 public:
  enum class Blocking : bool { no, yes };

  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  /// Takes the result of open() or the like, and says whether that is a descriptor.
  bool adopt(int number) noexcept;
  /// Takes the one whose number a parent has left in this variable, and hides both from children.
  bool inherit(const char* variable) noexcept;
  /// On Windows it always blocks.
  bool open_to_read(const std::filesystem::path& path, Blocking blocking) noexcept;

  explicit operator bool() const noexcept { return number_ >= 0; }

  /// Its number; or -1, which every system call refuses, once that stands for another file. Windows
  /// cannot tell.
  int get() const noexcept;

  /// In bytes; 0 for a pipe or a device.
  std::uint64_t file_size() const noexcept;
  /// As poll(): 1 if it can be read, 0 when the time is up, or -1.
  int wait_to_read(std::chrono::milliseconds timeout) const noexcept;
  /// As read(), but a signal does not make it fail.
  std::ptrdiff_t read(char* bytes, std::size_t room) const noexcept;

  /// Gives 0 or an errno.
  int close() noexcept;

 private:
  int number_ = -1;
  std::uint64_t device_ = 0;
  std::uint64_t inode_ = 0;
};

RECFN_BASE_END
