// Opens without blocking, and waits in poll, which has a time limit.
#include "timer/input_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr std::size_t piece_bytes = 65536;

// For all waits together, so that a writer that trickles cannot hold the reader either.
constexpr std::chrono::seconds longest_wait{2};

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : path_(path),
      buffer_(piece_bytes),
      wait_left_(longest_wait),
      descriptor_(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail(errno);
}

InputFile::~InputFile() { ::close(descriptor_); }

std::uint64_t InputFile::known_size() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail(errno);
  return S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0;
}

std::string_view InputFile::read() {
  for (;;) {
    // A FIFO whose writer has yet to open it would read as empty.
    wait_for_data();
    const ssize_t size = ::read(descriptor_, buffer_.data(), buffer_.size());
    if (size >= 0) return {buffer_.data(), static_cast<std::size_t>(size)};
    if (errno != EINTR && errno != EAGAIN) fail(errno);
  }
}

void InputFile::wait_for_data() {
  for (;;) {
    const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(wait_left_).count();
    const auto start = std::chrono::steady_clock::now();
    pollfd wanted{descriptor_, POLLIN, 0};
    const int ready = ::poll(&wanted, 1, std::max(static_cast<int>(timeout), 0));
    if (ready < 0 && errno != EINTR) fail(errno);
    wait_left_ -= std::chrono::steady_clock::now() - start;
    if (ready > 0) return;
    if (ready == 0) {
      fail(ETIMEDOUT,
           fmt::format(", a pipe or device that kept it waiting for {} s", longest_wait.count()));
    }
  }
}

void InputFile::fail(int code, std::string_view cause) const {
  throw std::system_error(
      code, std::generic_category(),
      fmt::format("recfn: cannot read '{}'{}", printable(path_.native()), cause));
}

}  // namespace timing
RECFN_NAMESPACE_END
