#include "cli/attach/process_memory.hpp"

#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <functional>
#include <stdexcept>

#include "cli/attach/proc_files.hpp"
#include "cli/attach/rights.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {
namespace {

bool is_zombie(const std::string& folder) {
  return status_field(folder, "State").find_first_of("ZX") == 0;
}

// Gives its folder, or nothing. The newest threads are tried first.
template <class Test>
std::string find_thread(const std::string& process_folder, Test test) {
  std::vector<std::string> folders;
  std::error_code gone;
  for (std::filesystem::directory_iterator each(process_folder + "/task", gone), end; each != end;
       each.increment(gone)) {
    folders.push_back(each->path());
  }
  const auto found = std::find_if(folders.rbegin(), folders.rend(), test);
  return found != folders.rend() ? *found : "";
}

}  // namespace

ProcessMemory::ProcessMemory(std::uint32_t process) {
  // A thread's id stands for its process.
  const std::string id = status_field(proc_folder(process), "Tgid");
  if (id.empty()) {
    throw std::runtime_error(
        "there is no such process. One in a container has another id outside it, and one of "
        "another user may be hidden");
  }
  process_folder_ = "/proc/" + id;
  folder_ = is_zombie(process_folder_) ? find_thread(process_folder_, std::not_fn(is_zombie))
                                       : process_folder_;
  if (folder_.empty()) throw std::runtime_error("it has ended");
  if (memory_.adopt(::open((folder_ + "/mem").c_str(), O_RDWR | O_CLOEXEC))) return;
  throw std::runtime_error(errno == EACCES || errno == EPERM   ? why_denied(rights_over(process))
                           : errno == ENOENT || errno == ESRCH ? "it has ended"
                                                               : std::strerror(errno));
}

bool ProcessMemory::read(std::uint64_t address, void* bytes, std::size_t size) const {
  return ::pread(memory_.get(), bytes, size, static_cast<off_t>(address)) ==
         static_cast<ssize_t>(size);
}

bool ProcessMemory::write(std::uint64_t address, const void* bytes, std::size_t size) const {
  return ::pwrite(memory_.get(), bytes, size, static_cast<off_t>(address)) ==
         static_cast<ssize_t>(size);
}

bool ProcessMemory::lock() const {
  return ::flock(memory_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

std::vector<ProcessMemory::Published> ProcessMemory::published_addresses() const {
  std::vector<Published> found;
  std::istringstream maps(whole_file(folder_ + "/maps"));
  for (std::string line; std::getline(maps, line);) {
    std::istringstream words(line);
    std::uint64_t start = 0;
    std::uint64_t offset = 0;
    std::string end;
    std::string mode;
    words >> std::hex >> start >> end >> mode >> offset;
    const std::string path = line.substr(std::min(line.find('/'), line.size()));
    // Reading a device's memory may have effects.
    const bool is_device = path.rfind("/dev/", 0) == 0 && path.rfind("/dev/shm/", 0) != 0;
    if (!words || offset != 0 || mode[0] != 'r' || mode.back() != 'p' || path.empty() || is_device)
      continue;
    for (const std::uint64_t address : addresses_in_module(start)) found.push_back({address, path});
  }
  return found;
}

std::vector<std::uint64_t> ProcessMemory::addresses_in_module(std::uint64_t start) const {
  ElfW(Ehdr) file{};
  if (!read(start, &file, sizeof file) || std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
      file.e_phentsize != sizeof(ElfW(Phdr))) {
    return {};
  }
  std::vector<ElfW(Phdr)> segments(file.e_phnum);
  if (!read(start + file.e_phoff, segments.data(), segments.size() * sizeof segments[0])) return {};
  const auto first = std::find_if(segments.begin(), segments.end(),
                                  [](const ElfW(Phdr) & each) { return each.p_type == PT_LOAD; });
  if (first == segments.end()) return {};
  const std::uint64_t bias = start - (first->p_vaddr - first->p_offset);

  struct Note {
    ElfW(Nhdr) head;
    char name[8];
    std::int32_t distance;
  };
  std::vector<std::uint64_t> addresses;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    const std::uint64_t unit = segment.p_align == 8 ? 8 : 4;
    const auto padded = [&](std::uint64_t size) { return (size + unit - 1) / unit * unit; };
    std::uint64_t at = bias + segment.p_vaddr;
    const std::uint64_t end = at + std::min<std::uint64_t>(segment.p_memsz, 1 << 16);
    for (Note note{}; at + sizeof note <= end && read(at, &note, sizeof note);) {
      if (note.head.n_namesz == 6 && std::memcmp(note.name, "recfn", 6) == 0)
        addresses.push_back(at + offsetof(Note, distance) +
                            static_cast<std::uint64_t>(note.distance));
      at += padded(sizeof note.head + note.head.n_namesz) + padded(note.head.n_descsz);
    }
  }
  return addresses;
}

bool ProcessMemory::has_module_named(const std::string& part) const {
  return whole_file(folder_ + "/maps").find(part) != std::string::npos;
}

bool ProcessMemory::is_stopped() const {
  return status_field(folder_, "State").find_first_of("Tt") == 0;
}

bool ProcessMemory::has_one_thread() const { return status_field(folder_, "Threads") == "1"; }

void ProcessMemory::schedule_plainly(const std::string& thread_name) const {
  const std::string thread = find_thread(process_folder_, [&](const std::string& folder) {
    return whole_file(folder + "/comm") == thread_name + "\n";
  });
  cpu_set_t cpus;
  if (thread.empty() || ::sched_getaffinity(0, sizeof cpus, &cpus) != 0) return;
  const pid_t id = std::stoi(thread.substr(thread.rfind('/') + 1));
  const sched_param no_priority{};
  ::syscall(SYS_sched_setscheduler, id, SCHED_OTHER, &no_priority);  // musl's function only fails.
  ::sched_setaffinity(id, sizeof cpus, &cpus);
}

bool ProcessMemory::shares_process_ids() const {
  std::error_code unknown;
  const std::filesystem::path theirs = std::filesystem::read_symlink(folder_ + "/ns/pid", unknown);
  return !unknown && theirs == std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
}

}  // namespace cli
RECFN_NAMESPACE_END
