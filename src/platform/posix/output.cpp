#include "platform/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "base/cancellation_shield.hpp"
#include "base/write_all.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

void write_to_stderr(std::string_view text) noexcept { base::write_all(STDERR_FILENO, text); }

void flush_stdout_if_free() noexcept {
  const base::CancellationShield shield;
  if (::ftrylockfile(stdout) != 0) return;
  std::fflush(stdout);
  ::funlockfile(stdout);
}

bool LastFile::open(const char* path) noexcept {
  // Without O_NONBLOCK, a pipe with no reader would keep the process from dying.
  descriptor_ = ::open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
  failed_ = descriptor_ < 0;
  return !failed_;
}

void LastFile::write(std::string_view bytes) noexcept {
  failed_ = failed_ || base::write_all(descriptor_, bytes) != 0;
}

bool LastFile::close() noexcept { return ::close(descriptor_) == 0 && !failed_; }

}  // namespace platform
RECFN_NAMESPACE_END
