// Writing on the library's own account. A closed pipe or the limit on file sizes makes a write
// fail, and raises no signal in the host. Only flush_stdout_if_free is not async-signal-safe.
#pragma once

#include <recfn/detail/config.hpp>

#include <string_view>

RECFN_NAMESPACE_BEGIN
namespace platform {

void write_to_stderr(std::string_view text) noexcept;

/// Does nothing if another thread is inside stdio, where it may be stuck.
void flush_stdout_if_free() noexcept;

/// A file that is written in place, by a process that is dying.
class LastFile {
 public:
  bool open(const char* path) noexcept;
  /// After a failure it writes nothing more.
  void write(std::string_view bytes) noexcept;
  /// Whether all was written.
  bool close() noexcept;

 private:
  int descriptor_ = -1;
  bool failed_ = false;
};

}  // namespace platform
RECFN_NAMESPACE_END
