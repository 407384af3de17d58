#include "base/errno_keeper.hpp"

#include <atomic>

#include "base/windows/api.hpp"

RECFN_BASE_BEGIN
namespace {

std::atomic<DWORD> exiting_thread{0};
int errno_of_exiting_thread = 0;

}  // namespace

unsigned long last_system_error() noexcept { return ::GetLastError(); }

void set_last_system_error(unsigned long error) noexcept { ::SetLastError(error); }

void set_exiting_thread(unsigned long id) noexcept { exiting_thread.store(id); }

int& own_errno() noexcept {
  return exiting_thread.load() == ::GetCurrentThreadId() ? errno_of_exiting_thread : errno;
}

RECFN_BASE_END
