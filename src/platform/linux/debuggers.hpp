// What lets another process find and reach this one's memory.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstdint>

/// Puts an ELF note named "recfn" in the module, which holds the distance from itself to a hidden
/// variable with C linkage. A note is loaded with the module, and stripping leaves it in place.
#define RECFN_PUBLISH_ADDRESS_OF(variable)                                 \
  asm(".pushsection .note.recfn, \"a\", %note\n.balign 4\n.long 6, 4, 1\n" \
      ".asciz \"recfn\"\n.balign 4\n.long " #variable " - .\n.popsection")

RECFN_NAMESPACE_BEGIN
namespace platform {

/// Lifts Yama's rule that only ancestors may debug this process, and its forked children. The
/// kernel's other rules still hold.
void allow_debuggers_of_same_user() noexcept;

/// False only if it is sure. It opens no descriptor.
bool process_exists(std::uint32_t process) noexcept;

}  // namespace platform
RECFN_NAMESPACE_END
