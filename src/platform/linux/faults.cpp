#include "platform/posix/faults.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

std::atomic<std::uint64_t> last_left_by_handler{0};

enum class Access : std::uint8_t { none, read, write };

// The kernel touches the word, and fails where a thread would fault: first it adds 0 to it, and
// then it compares it.
Access access_to(const void* address) noexcept {
  const std::uintptr_t word = reinterpret_cast<std::uintptr_t>(address) & ~std::uintptr_t{3};
  std::uint32_t unwatched = 0;
  constexpr int add_nothing = FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0);
  if (::syscall(SYS_futex, &unwatched, FUTEX_WAKE_OP_PRIVATE, 0, 0L, word, add_nothing) >= 0) {
    return Access::write;
  }
  const long compared = ::syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &unwatched, 0);
  return compared >= 0 || errno == EAGAIN ? Access::read : Access::none;
}

std::uint64_t fingerprint(const siginfo_t& info, const void* registers, Access access) noexcept {
  std::uint64_t words[24] = {static_cast<std::uint64_t>(access)};
  if (registers != nullptr) {
    const mcontext_t& machine = static_cast<const ucontext_t*>(registers)->uc_mcontext;
    std::memcpy(words + 1, &machine, std::min(sizeof words - sizeof *words, sizeof machine));
  }
  std::uint64_t hash = thread_id() ^ reinterpret_cast<std::uintptr_t>(info.si_addr) << 16;
  for (const std::uint64_t word : words) hash = (hash ^ word) * 0x9E3779B97F4A7C15 + (hash >> 32);
  return hash;
}

}  // namespace

// The kernel also reports bad memory that nobody is using just now.
bool comes_again(const siginfo_t& info) noexcept {
  return info.si_code > 0 && !(info.si_signo == SIGBUS && info.si_code == BUS_MCEERR_AO);
}

void note_handled_fault(const siginfo_t& info, const void* registers) noexcept {
  last_left_by_handler.store(fingerprint(info, registers, access_to(info.si_addr)));
}

// Like registers alone do not tell: a collector may have protected the page anew.
bool is_unmended(const siginfo_t& info, const void* registers) noexcept {
  const std::uint64_t left = last_left_by_handler.load();
  if (left == 0) return false;
  const Access access = access_to(info.si_addr);
  return access != Access::write && fingerprint(info, registers, access) == left;
}

bool send_again(siginfo_t& info) noexcept {
  return ::syscall(SYS_rt_tgsigqueueinfo, process_id(), thread_id(), info.si_signo, &info) == 0;
}

}  // namespace platform
RECFN_NAMESPACE_END
