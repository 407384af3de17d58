// Windows has no fork, which leaves only the lock.
#include "platform/fork.hpp"

#include "base/windows/api.hpp"
#include "platform/host_allocator.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

SRWLOCK fork_lock = SRWLOCK_INIT;

}  // namespace

bool prepare_for_forks() noexcept { return true; }
void follow_daemons() noexcept {}
std::uint32_t first_process_id() noexcept { return process_id(); }
bool fork_continues_run() noexcept { return false; }

ForkLock::ForkLock() noexcept { ::AcquireSRWLockExclusive(&fork_lock); }

ForkLock::ForkLock(IfFree) noexcept : held_(::TryAcquireSRWLockExclusive(&fork_lock) != 0) {}

ForkLock::~ForkLock() {
  if (held_) ::ReleaseSRWLockExclusive(&fork_lock);
}

ForkListener::ForkListener(Function function, void* context) noexcept
    : function_(function), context_(context) {}

ForkListener::~ForkListener() = default;

bool caller_may_hold_heap() noexcept { return false; }

void* ForkListener::find(Function, bool (*)(void*)) noexcept { return nullptr; }

}  // namespace platform
RECFN_NAMESPACE_END
