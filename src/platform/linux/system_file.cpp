#include "platform/system_file.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

std::string_view read_first_line(const char* path, char* buffer, std::size_t size) noexcept {
  const base::ErrnoKeeper keeper;
  // Bare system calls are not cancellation points.
  const long file = ::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long count = ::syscall(SYS_read, file, buffer, size);
  ::syscall(SYS_close, file);
  const std::string_view text(buffer, count > 0 ? static_cast<std::size_t>(count) : 0);
  return text.substr(0, text.find('\n'));
}

std::string_view read_thread_name(std::uint32_t thread_id, char (&buffer)[16]) noexcept {
  char path[40] = "/proc/self/task/";
  char* digits = path + std::strlen(path);
  std::memcpy(std::to_chars(digits, digits + 10, thread_id).ptr, "/comm", sizeof "/comm");
  return read_first_line(path, buffer);
}

std::string_view process_name() noexcept {
  return program_invocation_short_name != nullptr ? program_invocation_short_name : "";
}

std::string_view trusted_variable(const char* name) noexcept {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace platform
RECFN_NAMESPACE_END
