#include "platform/posix/faults.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

bool comes_again(const siginfo_t& info) noexcept {
  return info.si_signo != SIGABRT && info.si_code > 0 && info.si_code != SI_USER &&
         info.si_code != SI_QUEUE;
}

void note_handled_fault(const siginfo_t&, const void*) noexcept {}

bool is_unmended(const siginfo_t&, const void*) noexcept { return false; }

bool send_again(siginfo_t&) noexcept { return false; }

}  // namespace platform
RECFN_NAMESPACE_END
