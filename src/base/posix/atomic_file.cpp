#include "base/atomic_file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <ctime>
#include <system_error>
#include <utility>
#include <vector>

#include "base/system.hpp"
#include "base/write_all.hpp"

RECFN_BASE_BEGIN
namespace {

using Path = std::filesystem::path;

constexpr const char* own_descriptors = "/proc/thread-self/fd/";

// Not std::filesystem::equivalent, which in libc++ ends the process if memory runs out.
bool is_descriptor_link(const Path& link) {
  struct stat folder {};
  struct stat descriptors {};
  return ::stat(link.parent_path().c_str(), &folder) == 0 &&
         ::stat(on_linux ? "/proc/self/fd" : "/dev/fd", &descriptors) == 0 &&
         folder.st_dev == descriptors.st_dev && folder.st_ino == descriptors.st_ino;
}

// Stops at the link of a descriptor, since to replace the file behind it would wipe out the host's
// output. Empty for a loop.
Path follow_links(Path path) {
  std::error_code not_a_link;
  for (int hops = 0; hops < 40; ++hops) {
    const Path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link || is_descriptor_link(path)) return path;
    path = path.parent_path() / next;
  }
  return {};
}

}  // namespace

bool names_descriptor(const Path& path) { return is_descriptor_link(follow_links(path)); }

int why_not_writable(const Path& path) {
  const bool may =
      ::access(path.c_str(), W_OK) == 0 || ::access(folder_of(path).c_str(), W_OK | X_OK) == 0;
  return may ? 0 : errno;
}

void AtomicFile::open(const Path& path) {
  target_ = follow_links(path);
  if (target_.empty()) fail(ELOOP);

  struct stat older {};
  if (::stat(path.c_str(), &older) != 0) {
    if (errno != ENOENT || !open_temporary(0666)) fail(errno);
  } else if (is_descriptor_link(target_)) {
    if (!file_.adopt(::fcntl(std::stoi(target_.filename().native()), F_DUPFD_CLOEXEC, 0)))
      fail(errno);
  } else if (!S_ISREG(older.st_mode)) {
    if (!file_.adopt(::open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY))) fail(errno);
  } else if (open_temporary(older.st_mode & 0777)) {
    // Only root may give a file away, and some file systems have neither owners nor modes. The mode
    // is set again to give back what the umask took.
    for (const uid_t owner : {older.st_uid, static_cast<uid_t>(-1)}) {
      if (::fchown(file_.get(), owner, older.st_gid) == 0) break;
    }
    ::fchmod(file_.get(), older.st_mode & 0777);
  } else if ((errno != EACCES && errno != EROFS) || !open_in_place(file_)) {
    fail(errno);
  }
}

bool AtomicFile::open_in_place(Descriptor& file) const {
  return file.adopt(::open(target_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
}

void AtomicFile::remove_stale_hidden_files() const {
  const std::string pattern = std::string(hidden_prefix) + "*" + hidden_suffix;
  DIR* const folder = ::opendir(folder_of(target_).c_str());
  if (folder == nullptr) return;
  while (const dirent* entry = ::readdir(folder)) {
    struct stat file {};
    if (::fnmatch(pattern.c_str(), entry->d_name, 0) == 0 &&
        ::fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 &&
        file.st_mtime < std::time(nullptr) - seconds_until_stale)
      ::unlinkat(dirfd(folder), entry->d_name, 0);
  }
  ::closedir(folder);
}

bool AtomicFile::open_temporary(unsigned mode) {
#ifdef RECFN_ON_LINUX
  replaces_ = ::access(own_descriptors, F_OK) == 0 &&
              file_.adopt(::open(folder_of(target_).c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode));
  if (replaces_) return true;
#endif
  return open_hidden(::getpid(), [mode](const Path& name) {
    return ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  });
}

// Else a power cut could keep the new name and lose the data. Some file systems report a full disk
// only here, and some cannot sync at all.
void AtomicFile::sync() {
  while (replaces_ && !synced_ && ::fsync(file_.get()) != 0 && errno != EINVAL &&
         errno != ENOTSUP) {
    if (errno != EINTR) fail(errno);
  }
  synced_ = true;
}

void AtomicFile::commit() {
  sync();
  if (replaces_) replace_target();
  if (const int error = file_.close()) fail(error);
}

void AtomicFile::replace_target() {
  // A link cannot replace a file, so one that has no name takes a hidden one for a moment.
  while (hidden_name_.empty()) {
    Path candidate = next_hidden_name(::getpid());
    const std::string link = own_descriptors + std::to_string(file_.get());
    if (::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, candidate.c_str(), AT_SYMLINK_FOLLOW) == 0) {
      hidden_name_ = std::move(candidate);
    } else if (errno != EEXIST && errno != EINTR) {
      fail(errno);
    }
  }
  if (std::rename(hidden_name_.c_str(), target_.c_str()) == 0) return hidden_name_.clear();

  // The target is a mount point, or another user's in a sticky folder.
  Descriptor target;
  if ((errno != EBUSY && errno != EPERM) || !open_in_place(target)) fail(errno);
  std::vector<char> buffer(std::size_t{256} << 10);
  for (off_t offset = 0;;) {
    const ssize_t count = ::pread(file_.get(), buffer.data(), buffer.size(), offset);
    if (count < 0) fail(errno);
    if (count == 0) break;
    if (const int error = write_all(target.get(), {buffer.data(), static_cast<std::size_t>(count)}))
      fail(error);
    offset += count;
  }
  if (const int error = target.close()) fail(error);
}

RECFN_BASE_END
