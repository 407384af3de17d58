// Opens without blocking, and waits in poll, which has a time limit.
#include "timer/input_file.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>

#include "base/path_text.hpp"
#include "timer/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {
namespace {

constexpr std::size_t piece_bytes = 65536;

// For all waits together, so that a writer that trickles cannot hold the reader either.
constexpr std::chrono::seconds longest_wait{2};

}  // namespace

InputFile::InputFile(const std::filesystem::path& path)
    : path_(path), buffer_(piece_bytes), wait_left_(longest_wait) {
  if (!file_.open_to_read(path, base::Descriptor::Blocking::no)) fail(errno);
}

std::string_view InputFile::read() {
  for (;;) {
    // A FIFO whose writer has yet to open it would read as empty.
    wait_for_data();
    const std::ptrdiff_t size = file_.read(buffer_.data(), buffer_.size());
    if (size >= 0) return {buffer_.data(), static_cast<std::size_t>(size)};
    if (errno != EAGAIN) fail(errno);
  }
}

void InputFile::wait_for_data() {
  for (;;) {
    const auto start = std::chrono::steady_clock::now();
    const int ready = file_.wait_to_read(std::chrono::ceil<std::chrono::milliseconds>(wait_left_));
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
      fmt::format("recfn: cannot read '{}'{}", printable(base::text_of(path_)), cause));
}

}  // namespace timing
RECFN_NAMESPACE_END
