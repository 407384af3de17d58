#include "base/descriptor.hpp"

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <utility>

#include "base/errno_keeper.hpp"
#include "base/write_all.hpp"

RECFN_BASE_BEGIN
namespace {

unsigned size_for_one_call(std::size_t size) noexcept {
  return static_cast<unsigned>(std::min<std::size_t>(size, INT_MAX));
}

}  // namespace

bool Descriptor::adopt(int number) noexcept { return (number_ = number) >= 0; }

bool Descriptor::inherit(const char* /*variable*/) noexcept { return false; }

bool Descriptor::open_to_read(const std::filesystem::path& path, Blocking) noexcept {
  if (adopt(::_wopen(path.c_str(), _O_RDONLY | _O_BINARY | _O_NOINHERIT))) return true;
  const int error = errno;
  std::error_code unknown;
  errno = std::filesystem::is_directory(path, unknown) ? EISDIR : error;
  return false;
}

int Descriptor::get() const noexcept { return number_; }

std::uint64_t Descriptor::file_size() const noexcept {
  struct _stat64 file {};
  const bool is_file = ::_fstat64(number_, &file) == 0 && (file.st_mode & _S_IFMT) == _S_IFREG;
  return is_file ? static_cast<std::uint64_t>(file.st_size) : 0;
}

int Descriptor::wait_to_read(std::chrono::milliseconds) const noexcept { return 1; }

std::ptrdiff_t Descriptor::read(char* bytes, std::size_t room) const noexcept {
  return ::_read(number_, bytes, size_for_one_call(room));
}

int Descriptor::close() noexcept {
  if (number_ < 0) return EBADF;
  return ::_close(std::exchange(number_, -1)) == 0 ? 0 : errno;
}

int write_all(int descriptor, std::string_view bytes) noexcept {
  const ErrnoKeeper keeper;
  while (!bytes.empty()) {
    const int written = ::_write(descriptor, bytes.data(), size_for_one_call(bytes.size()));
    if (written <= 0) return written == 0 ? EIO : errno;
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

RECFN_BASE_END
