#include "platform/linux/debuggers.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>

#include "base/errno_keeper.hpp"
#include "platform/fork.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// It fails only where there is no Yama.
void allow_any_tracer() {
  const base::ErrnoKeeper keeper;
  ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0UL, 0UL, 0UL);
}

}  // namespace

void allow_debuggers_of_same_user() noexcept {
  allow_any_tracer();
  listen_to_forks_for_good<allow_any_tracer>();
}

bool process_exists(std::uint32_t process) noexcept {
  const base::ErrnoKeeper keeper;
  return ::getpgid(static_cast<pid_t>(process)) >= 0 || errno != ESRCH;
}

}  // namespace platform
RECFN_NAMESPACE_END
