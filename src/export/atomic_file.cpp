// The POSIX calls behind AtomicFile.
#include "export/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "export/text.hpp"

RECFN_NAMESPACE_BEGIN
namespace formats {

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::open() {
  if (path_.empty()) fail(ENOENT);
  if (path_.native().find('\0') != std::string::npos) fail(EINVAL);

  struct stat older {};
  const bool exists = ::stat(path_.c_str(), &older) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  if (exists && !S_ISREG(older.st_mode)) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor_ < 0) fail(errno);
    return;
  }

  follow_links();
  static std::atomic<std::uint64_t> serial{0};
  const mode_t mode = exists ? older.st_mode & 0777 : 0666;
  while (descriptor_ < 0) {
    std::filesystem::path candidate =
        target_.parent_path() /
        (".recfn-" + std::to_string(::getpid()) + "-" + std::to_string(serial++) + ".tmp");
    descriptor_ = ::open(candidate.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ >= 0) {
      temporary_ = std::move(candidate);
    } else if (errno != EEXIST && errno != EINTR) {
      fail(errno);
    }
  }
  // Gives back what the umask took. Some file systems have no modes, which is no reason to fail.
  if (exists) ::fchmod(descriptor_, mode);
}

void AtomicFile::follow_links() {
  target_ = path_;
  std::error_code not_a_link;
  for (int hops = 0; hops < 40; ++hops) {
    const std::filesystem::path next = std::filesystem::read_symlink(target_, not_a_link);
    if (not_a_link) return;
    target_ = target_.parent_path() / next;
  }
  fail(ELOOP);
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (written == 0 || errno != EINTR) {
      fail(written == 0 ? EIO : errno);
    }
  }
}

void AtomicFile::commit() {
  // Network file systems report a full disk only now.
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail(errno);
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void AtomicFile::fail(int code) const {
  throw std::system_error(code, std::generic_category(),
                          "recfn: cannot write '" + printable(path_.native()) + "'");
}

}  // namespace formats
RECFN_NAMESPACE_END
