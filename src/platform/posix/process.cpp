#include "platform/process.hpp"

#include <unistd.h>
#if __has_include(<sys/single_threaded.h>)
#include <sys/single_threaded.h>
#endif

#include <cstring>
#include <ctime>
#include <initializer_list>

#include "base/errno_keeper.hpp"
#include "platform/output.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

namespace {

std::uint32_t stood_in_for = 0;

}  // namespace

std::uint32_t process_id() noexcept {
  return is_stand_in() ? stood_in_for : static_cast<std::uint32_t>(::getpid());
}
bool is_stand_in() noexcept { return stood_in_for != 0; }
void stand_in_for(std::uint32_t process) noexcept { stood_in_for = process; }

bool has_had_one_thread() noexcept {
#if __has_include(<sys/single_threaded.h>)
  return __libc_single_threaded != 0;
#else
  return false;
#endif
}

std::uint64_t entropy() noexcept {
  const base::ErrnoKeeper keeper;
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  // Time and thread id are unique on one machine, and the address tells machines apart. This needs
  // no getrandom, which a sandbox may answer by killing the process.
  std::uint64_t mixed = 0;
  for (const std::uint64_t part :
       {static_cast<std::uint64_t>(now.tv_sec), static_cast<std::uint64_t>(now.tv_nsec),
        std::uint64_t{thread_id()}, std::uint64_t{thread_token()}}) {
    mixed = (mixed ^ part) * 0x9E3779B97F4A7C15;
    mixed ^= mixed >> 29;
  }
  return mixed;
}

void write_error_line(std::string_view message) noexcept {
  char line[1024] = "recfn: ";
  std::size_t size = std::strlen(line);
  for (const char byte : message.substr(0, sizeof line - size - 1)) {
    line[size++] = static_cast<unsigned char>(byte) < 0x20 || byte == 0x7F ? ' ' : byte;
  }
  line[size++] = '\n';

  write_to_stderr({line, size});
}

}  // namespace platform
RECFN_NAMESPACE_END
