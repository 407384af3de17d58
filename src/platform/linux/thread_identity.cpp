#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errno_keeper.hpp"
#include "platform/posix/loading.hpp"
#include "platform/process.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {

std::uint32_t thread_id() noexcept { return static_cast<std::uint32_t>(::syscall(SYS_gettid)); }

bool is_main_thread() noexcept { return thread_id() == process_id(); }

void read_own_thread_name(char* name) noexcept {
  const base::ErrnoKeeper keeper;
  if (::prctl(PR_GET_NAME, name) != 0) name[0] = '\0';
}

void set_own_thread_name(const char* name) noexcept { ::prctl(PR_SET_NAME, name); }

}  // namespace platform
RECFN_NAMESPACE_END
