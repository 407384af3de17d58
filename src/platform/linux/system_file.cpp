#include "platform/linux/system_file.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>

#include "base/errno_keeper.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// What getdents64 writes.
struct KernelEntry {
  std::uint64_t d_ino;
  std::int64_t d_off;
  std::uint16_t d_reclen;
  std::uint8_t d_type;
  char d_name[1];
};

class ProcPath {
 public:
  /// A ProcessCopy reads of the original process.
  ProcPath() noexcept { is_process_copy() ? *this << process_id() : *this << "self"; }
  explicit ProcPath(std::uint32_t process) noexcept { *this << process; }

  ProcPath& operator<<(std::string_view text) noexcept {
    end_ += text.copy(end_, text.size());
    return *this;
  }
  ProcPath& operator<<(std::uint32_t number) noexcept {
    end_ = std::to_chars(end_, end_ + 10, number).ptr;
    return *this;
  }
  const char* c_str() const noexcept { return path_; }

 private:
  char path_[48] = "/proc/";
  char* end_ = path_ + std::strlen(path_);
};

}  // namespace

std::string_view read_first_line(const char* path, char* buffer, std::size_t size) noexcept {
  const base::ErrnoKeeper keeper;
  // Bare system calls are not cancellation points.
  const long file = ::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long count = ::syscall(SYS_read, file, buffer, size);
  ::syscall(SYS_close, file);
  const std::string_view text(buffer, count > 0 ? static_cast<std::size_t>(count) : 0);
  return text.substr(0, text.find('\n'));
}

std::string_view read_thread_name(std::uint32_t thread_id, char (&buffer)[16]) noexcept {
  return read_first_line((ProcPath() << "/task/" << thread_id << "/comm").c_str(), buffer);
}

bool any_os_thread(bool (*test)(void*, std::uint32_t), void* context) noexcept {
  const base::ErrnoKeeper keeper;
  const long folder = ::syscall(SYS_openat, AT_FDCWD, (ProcPath() << "/task").c_str(),
                                O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  bool found = false;
  char entries[512];
  for (long size = 0;
       !found && (size = ::syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
    for (const char* entry = entries; entry < entries + size && !found;) {
      const char* name = entry + offsetof(KernelEntry, d_name);
      std::uint32_t id = 0;
      std::from_chars(name, name + std::strlen(name), id);
      found = id != 0 && test(context, id);
      decltype(KernelEntry::d_reclen) length = 0;
      std::memcpy(&length, entry + offsetof(KernelEntry, d_reclen), sizeof length);
      entry += length;
    }
  }
  ::syscall(SYS_close, folder);
  return found;
}

std::string_view read_process_status(std::uint32_t process, StatusField field,
                                     char (&buffer)[512]) noexcept {
  std::string_view text = read_first_line((ProcPath(process) << "/stat").c_str(), buffer);
  // The second field is the program's name in parentheses, which may hold anything.
  std::size_t start = text.rfind(')');
  for (int number = 2; number < static_cast<int>(field) && start != text.npos; ++number)
    start = text.find(' ', start + 1);
  if (start == text.npos) return {};
  text.remove_prefix(start + 1);
  return text.substr(0, text.find(' '));
}

bool has_ended(std::uint32_t process) noexcept {
  const base::ErrnoKeeper keeper;
  char buffer[512];
  return read_process_status(process, StatusField::state, buffer) == "Z" ||
         (::kill(static_cast<pid_t>(process), 0) != 0 && errno == ESRCH);
}

}  // namespace platform
RECFN_NAMESPACE_END
