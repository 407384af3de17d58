#include "platform/process.hpp"

#include <cstring>
#include <initializer_list>

#include "platform/clock.hpp"
#include "platform/output.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

std::uint64_t entropy() noexcept {
  // Time and thread id are unique on one machine, and the address tells machines apart. This needs
  // no getrandom, which a sandbox may answer by killing the process.
  std::uint64_t mixed = 0;
  for (const std::uint64_t part :
       {static_cast<std::uint64_t>(wall_time().count()), std::uint64_t{process_id()},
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
