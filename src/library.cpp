// Every guard refers to recfn_guards, so this object is linked even from a static library.
#include <recfn/observer.hpp>

#include "core/failures.hpp"
#include "core/thread_state.hpp"
#include "platform/process.hpp"
#include "runtime/attach/requests.hpp"
#include "runtime/environment.hpp"

recfn_guard_state recfn_guards;

RECFN_NAMESPACE_BEGIN
namespace {

// Before the host's static constructors, so that they are observed; and after those of
// platform/linux/. A fork hook that comes first locks last, so the host's own may use the registry.
// And an early key for thread-specific data is one that the C library stores without allocating.
RECFN_DETAIL_ATTRIBUTE(constructor(102)) void on_load() {
  platform::prepare_process();
  detail::prepare_threads();
  runtime::await_attach_requests();
  runtime::start_from_environment();
}

#ifdef RECFN_DETAIL_GNU
__attribute__((destructor(101))) void on_unload() {
  if (base::on_linux && is_active()) detail::warn_of_older_guards();
}
#else
// Its place among the host's static constructors is the linker's choice.
[[maybe_unused]] const bool is_loaded = (on_load(), true);
#endif

}  // namespace
RECFN_NAMESPACE_END
