#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "base/write_all.hpp"

RECFN_BASE_BEGIN
namespace {

bool names_own_descriptor(const std::filesystem::path& link) {
  std::error_code unknown;
  return std::filesystem::equivalent(link.parent_path(), "/proc/self/fd", unknown);
}

}  // namespace

// Delegates, so that the destructor cleans up after a failure to open.
AtomicFile::AtomicFile(const std::filesystem::path& path) : AtomicFile() {
  complaint_ = "recfn: cannot write '" + printable(path.native()) + "'";
  open(path);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::open(const std::filesystem::path& path) {
  if (path.empty()) fail(ENOENT);
  if (path.native().find('\0') != std::string::npos) fail(EINVAL);
  follow_links(path);
  if (descriptor_ >= 0) return;

  struct stat older {};
  if (::stat(path.c_str(), &older) != 0) {
    if (errno != ENOENT) fail(errno);
    open_temporary(0666);
  } else if (S_ISREG(older.st_mode)) {
    open_temporary(older.st_mode & 0777);
    // Gives back what the umask took. Some file systems have no modes, which is no reason to fail.
    ::fchmod(descriptor_, older.st_mode & 0777);
  } else {
    descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor_ < 0) fail(errno);
  }
}

// A descriptor is shared, since to replace the file behind it would wipe out the host's output.
void AtomicFile::follow_links(const std::filesystem::path& path) {
  target_ = path;
  std::error_code not_a_link;
  for (int hops = 0; hops < 40; ++hops) {
    const std::filesystem::path next = std::filesystem::read_symlink(target_, not_a_link);
    if (not_a_link) return;
    if (names_own_descriptor(target_)) {
      descriptor_ = ::fcntl(std::stoi(target_.filename().native()), F_DUPFD_CLOEXEC, 0);
      if (descriptor_ < 0) fail(errno);
      return;
    }
    target_ = target_.parent_path() / next;
  }
  fail(ELOOP);
}

void AtomicFile::open_temporary(unsigned mode) {
  static std::atomic<std::uint64_t> serial{0};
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
}

void AtomicFile::write(std::string_view bytes) {
  if (const int error = write_all(descriptor_, bytes)) fail(error);
}

void AtomicFile::commit() {
  // Else a power cut could keep the new name and lose the data. Some file systems report a full
  // disk only here or on closing, and some cannot sync at all.
  while (!temporary_.empty() && ::fsync(descriptor_) != 0 && errno != EINVAL && errno != ENOTSUP) {
    if (errno != EINTR) fail(errno);
  }
  if (::close(std::exchange(descriptor_, -1)) != 0 && errno != EINTR) fail(errno);
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void AtomicFile::fail(int code) const {
  throw std::system_error(code, std::generic_category(), complaint_);
}

RECFN_BASE_END
