// Writing on the library's own account. A closed pipe or the limit on file sizes makes a write
// fail, and raises no signal in the host. Only flush_stdout_if_free is not async-signal-safe.
#pragma once

#include <recfn/detail/config.hpp>

#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/descriptor.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Writes nothing if descriptor 2 seems to be a file that the host opened after its stderr was
/// closed. Gives up on a stderr that takes nothing for a second, and then waits no more until it
/// does; but Windows cannot tell.
void write_to_stderr(std::string_view text) noexcept;

/// Does nothing if another thread is inside stdio, where it may be stuck; nor on a fatal signal.
void flush_stdout_if_free() noexcept;

/// A file that is written in place, by a process that is dying. Not on Windows.
class LastFile {
 public:
  /// Refuses a file that another has written since `since`, a wall_time().
  bool open(const char* path, std::chrono::nanoseconds since) noexcept;
  /// After a failure it writes nothing more.
  void write(std::string_view bytes) noexcept;
  /// Whether all was written.
  bool close() noexcept;

 private:
  base::Descriptor file_;
  std::uint64_t last_written_ = 0;
  bool failed_ = false;
};

}  // namespace platform
RECFN_NAMESPACE_END
