#include "platform/call_instruction.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "base/errno_keeper.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

#if defined(__x86_64__)
namespace {

// Gives 0 for memory that cannot be read. The kernel copies a signal mask before it finds that the
// first argument is none that it knows.
__attribute__((no_sanitize("address", "thread", "undefined"))) std::uint64_t word_at(
    std::uintptr_t address) noexcept {
  struct __attribute__((packed, may_alias)) Unaligned {
    std::uint64_t word;
  };
  if (address == 0 || ::syscall(SYS_rt_sigprocmask, -1, address, nullptr, 8) != -1 ||
      errno != EINVAL) {
    return 0;
  }
  return reinterpret_cast<const Unaligned*>(address)->word;
}

// An instruction's last four bytes hold a distance from its end.
std::uintptr_t operand_of_instruction_before(std::uintptr_t end) noexcept {
  return end + static_cast<std::uintptr_t>(static_cast<std::int32_t>(word_at(end - 8) >> 32));
}

// Where an entry of the procedure linkage table jumps to; any other code stands for itself.
std::uintptr_t behind_linkage_table(std::uintptr_t code) noexcept {
  constexpr std::uint32_t endbr64 = 0xFA1E0FF3;
  constexpr std::uint8_t bnd_prefix = 0xF2;
  constexpr std::uint16_t jump_through_memory = 0x25FF;
  std::uintptr_t at = code;
  if (static_cast<std::uint32_t>(word_at(at)) == endbr64) at += 4;
  if (static_cast<std::uint8_t>(word_at(at)) == bnd_prefix) at += 1;
  if (static_cast<std::uint16_t>(word_at(at)) != jump_through_memory) return code;
  return word_at(operand_of_instruction_before(at + 6));
}

}  // namespace

std::uintptr_t function_called_before(std::uintptr_t return_address) noexcept {
  constexpr std::uint8_t direct_call = 0xE8;
  constexpr std::uint16_t call_through_memory = 0x15FF;
  const base::ErrnoKeeper keeper;
  const std::uint64_t last_bytes = word_at(return_address - 8);
  const std::uintptr_t operand = operand_of_instruction_before(return_address);
  if (static_cast<std::uint8_t>(last_bytes >> 24) == direct_call)
    return behind_linkage_table(operand);
  return static_cast<std::uint16_t>(last_bytes >> 16) == call_through_memory ? word_at(operand) : 0;
}
#else
std::uintptr_t function_called_before(std::uintptr_t /*return_address*/) noexcept { return 0; }
#endif

}  // namespace platform
RECFN_NAMESPACE_END
