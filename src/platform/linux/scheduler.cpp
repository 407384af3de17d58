// Linux clears the field rseq_cs of a thread's restartable-sequence area when the thread has left
// its CPU. So a pointer to an empty sequence, put there, is a flag that costs one load to test.
#include "platform/scheduler.hpp"

#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <cstddef>

#include "base/errno_keeper.hpp"
#include "platform/system_file.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// The start of the kernel's struct rseq, and its struct rseq_cs.
struct RseqArea {
  std::uint32_t cpu_id_start;
  std::int32_t cpu_id;
  std::uint64_t sequence;
};
struct alignas(32) RseqSequence {
  std::uint32_t version;
  std::uint32_t flags;
  const void* start;
  std::uint64_t size;
  const void* abort;
};

// The kernel kills a thread unless glibc's signature comes just before the abort address.
#ifdef __aarch64__
constexpr std::uint32_t rseq_signature[2] = {0xD428BC00};
#else
constexpr std::uint32_t rseq_signature[2] = {0x53053053};
#endif
constexpr RseqSequence empty_sequence{0, 0, &rseq_signature[1], 0, &rseq_signature[1]};

std::atomic<std::ptrdiff_t> rseq_offset{0};

volatile RseqArea& own_rseq_area() noexcept {
  return *reinterpret_cast<RseqArea*>(thread_token() + rseq_offset.load(std::memory_order_relaxed));
}

// glibc registers an area for each thread from version 2.35 on.
bool find_rseq_area() noexcept {
#if defined(SYS_rseq) && defined(__LP64__)
  const auto* offset = static_cast<const std::ptrdiff_t*>(::dlsym(RTLD_DEFAULT, "__rseq_offset"));
  const auto* size = static_cast<const unsigned*>(::dlsym(RTLD_DEFAULT, "__rseq_size"));
  if (offset == nullptr || size == nullptr) return ::dlerror(), false;
  if (*size == 0) return false;
  rseq_offset.store(*offset);
  if (own_rseq_area().cpu_id < 0) return false;
  // Registering again changes nothing, and gives EBUSY only if the signature is the right one.
  return ::syscall(SYS_rseq, &own_rseq_area(), *size < 32 ? 32 : *size, 0, rseq_signature[0]) !=
             0 &&
         errno == EBUSY;
#else
  return false;
#endif
}

// Sandboxes count no switches, and some kernels keep the flag over a sleep in a system call.
SchedulerAbilities try_scheduler() noexcept {
  const base::ErrnoKeeper keeper;
  bool flags = find_rseq_area();
  int sleeps = 0;
  for (int attempt = 0; attempt < 8 && sleeps < 3; ++attempt) {
    const std::uint64_t before = thread_switches().voluntary;
    if (flags) watch_for_switch();
    sleep_for(std::chrono::microseconds(20));
    const bool flagged = flags && may_have_switched();
    if (thread_switches().voluntary == before) continue;
    ++sleeps;
    flags = flagged;
  }
  return {sleeps != 0 && thread_queue_time(), sleeps == 3 && flags};
}

}  // namespace

// Not a static with a lock, which a fork could leave taken.
SchedulerAbilities scheduler_abilities() noexcept {
  static std::atomic<unsigned> known{0};
  if (known.load() == 0) {
    const SchedulerAbilities found = try_scheduler();
    unsigned none = 0;
    known.compare_exchange_strong(none, 4U + (found.tells_why ? 2 : 0) + found.flags_switches);
  }
  const unsigned bits = known.load();
  return {(bits & 2) != 0, (bits & 1) != 0};
}

ThreadSwitches thread_switches() noexcept {
  const base::ErrnoKeeper keeper;
  rusage usage{};
  ::getrusage(RUSAGE_THREAD, &usage);
  return {static_cast<std::uint64_t>(usage.ru_nvcsw), static_cast<std::uint64_t>(usage.ru_nivcsw)};
}

// The file has the time on a CPU, the time in a run queue, and a count. A kernel that keeps no such
// figures writes zeros.
std::optional<std::chrono::nanoseconds> thread_queue_time() noexcept {
  char buffer[80];
  const std::string_view line = read_first_line("/proc/thread-self/schedstat", buffer);
  const std::size_t space = line.find(' ');
  if (space == std::string_view::npos || line == "0 0 0") return std::nullopt;
  std::int64_t time = 0;
  std::from_chars(line.data() + space + 1, line.data() + line.size(), time);
  return std::chrono::nanoseconds(time);
}

void watch_for_switch() noexcept {
  volatile RseqArea& area = own_rseq_area();
  if (area.cpu_id >= 0) area.sequence = reinterpret_cast<std::uintptr_t>(&empty_sequence);
}

bool may_have_switched() noexcept {
  return own_rseq_area().sequence != reinterpret_cast<std::uintptr_t>(&empty_sequence);
}

}  // namespace platform
RECFN_NAMESPACE_END
