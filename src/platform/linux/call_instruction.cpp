#include "platform/linux/call_instruction.hpp"

#include "platform/linux/raw_stack.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

#if defined(__x86_64__)
namespace {

// An instruction's last four bytes hold a distance from its end.
std::uintptr_t operand_of_instruction_before(std::uintptr_t end) noexcept {
  return end +
         static_cast<std::uintptr_t>(static_cast<std::int32_t>(word_if_readable(end - 8) >> 32));
}

// Where an entry of the procedure linkage table jumps to; any other code stands for itself.
std::uintptr_t behind_linkage_table(std::uintptr_t code) noexcept {
  constexpr std::uint32_t endbr64 = 0xFA1E0FF3;
  constexpr std::uint8_t bnd_prefix = 0xF2;
  constexpr std::uint16_t jump_through_memory = 0x25FF;
  std::uintptr_t at = code;
  if (static_cast<std::uint32_t>(word_if_readable(at)) == endbr64) at += 4;
  if (static_cast<std::uint8_t>(word_if_readable(at)) == bnd_prefix) at += 1;
  if (static_cast<std::uint16_t>(word_if_readable(at)) != jump_through_memory) return code;
  return word_if_readable(operand_of_instruction_before(at + 6));
}

}  // namespace

std::uintptr_t function_called_before(std::uintptr_t return_address) noexcept {
  constexpr std::uint8_t direct_call = 0xE8;
  constexpr std::uint16_t call_through_memory = 0x15FF;
  const std::uint64_t last_bytes = word_if_readable(return_address - 8);
  const std::uintptr_t operand = operand_of_instruction_before(return_address);
  if (static_cast<std::uint8_t>(last_bytes >> 24) == direct_call)
    return behind_linkage_table(operand);
  return static_cast<std::uint16_t>(last_bytes >> 16) == call_through_memory
             ? word_if_readable(operand)
             : 0;
}
#else
std::uintptr_t function_called_before(std::uintptr_t /*return_address*/) noexcept { return 0; }
#endif

}  // namespace platform
RECFN_NAMESPACE_END
