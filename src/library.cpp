// Every guard refers to recfn_guards, so this object is linked even from a static library.
#include <recfn/observer.hpp>

#include "core/failures.hpp"
#include "core/thread_state.hpp"
#include "runtime/attach/requests.hpp"
#include "runtime/environment.hpp"

recfn_guard_state recfn_guards;

RECFN_NAMESPACE_BEGIN
namespace {

// Right after those of platform/, so that the host's static constructors are observed.
// A fork hook that comes first locks last, so the host's own may use the registry. And an early key
// for thread-specific data is one that the C library stores without allocating.
__attribute__((constructor(102))) void on_load() {
  detail::prepare_threads();
  runtime::await_attach_requests(runtime::host_ignores_environment());
  runtime::start_from_environment();
}

__attribute__((destructor(101))) void on_unload() {
  if (is_active()) detail::warn_of_older_guards();
}

}  // namespace
RECFN_NAMESPACE_END
