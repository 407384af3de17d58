#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "base/write_all.hpp"

RECFN_BASE_BEGIN
namespace {

using Path = std::filesystem::path;

constexpr std::string_view hidden_prefix = ".recfn-";
constexpr const char* own_descriptors = "/proc/thread-self/fd/";

bool is_descriptor_link(const Path& link) {
  std::error_code unknown;
  return std::filesystem::equivalent(link.parent_path(), "/proc/self/fd", unknown);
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

Path folder_of(const Path& file) { return file.has_parent_path() ? file.parent_path() : "."; }

Path next_hidden_name(const Path& target) {
  static std::atomic<std::uint64_t> serial{0};
  return target.parent_path() / (std::string(hidden_prefix) + std::to_string(::getpid()) + "-" +
                                 std::to_string(serial++) + ".tmp");
}

// What processes left that were killed while they wrote.
void remove_stale_hidden_files(const Path& folder) {
  std::error_code error;
  const auto long_ago = std::filesystem::file_time_type::clock::now() - std::chrono::minutes(10);
  for (std::filesystem::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    const Path& file = each->path();
    if (file.filename().native().rfind(hidden_prefix, 0) != 0 || file.extension() != ".tmp")
      continue;
    std::error_code gone;
    if (each->last_write_time(gone) < long_ago && !gone) ::unlink(file.c_str());
  }
}

}  // namespace

bool names_descriptor(const Path& path) { return is_descriptor_link(follow_links(path)); }

// Delegates, so that the destructor cleans up after a failure to open.
AtomicFile::AtomicFile(const Path& path) : AtomicFile() {
  complaint_ = "recfn: cannot write '" + printable(path.native()) + "'";
  open(path);
}

AtomicFile::~AtomicFile() {
  if (!hidden_name_.empty()) ::unlink(hidden_name_.c_str());
}

void AtomicFile::open(const Path& path) {
  if (path.empty()) fail(ENOENT);
  if (path.native().find('\0') != std::string::npos) fail(EINVAL);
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

bool AtomicFile::open_temporary(unsigned mode) {
  const Path folder = folder_of(target_);
#ifdef O_TMPFILE
  replaces_ = ::access(own_descriptors, F_OK) == 0 &&
              file_.adopt(::open(folder.c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, mode));
  if (replaces_) return true;
#endif
  remove_stale_hidden_files(folder);
  for (;;) {
    Path candidate = next_hidden_name(target_);
    replaces_ = file_.adopt(::open(candidate.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (replaces_) hidden_name_ = std::move(candidate);
    if (replaces_ || (errno != EEXIST && errno != EINTR)) return replaces_;
  }
}

void AtomicFile::write(std::string_view bytes) {
  if (const int error = write_all(file_.get(), bytes)) fail(error);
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
    Path candidate = next_hidden_name(target_);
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

void AtomicFile::fail(int code) const {
  throw std::system_error(code, std::generic_category(), complaint_);
}

RECFN_BASE_END
