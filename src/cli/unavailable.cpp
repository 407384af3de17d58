// What the command cannot do on this system.
#include <stdexcept>

#include "base/allocation_counts.hpp"
#include "base/unavailable.hpp"
#include "cli/allocation_hook.hpp"
#include "cli/verbs.hpp"

RECFN_NAMESPACE_BEGIN
namespace cli {

#ifndef RECFN_ON_LINUX
int compare_verb(const CompareRequest&) {
  throw std::runtime_error(base::not_available("compare"));
}

int record_verb(const AttachRequest&) {
  throw std::runtime_error(base::not_available("attaching"));
}

int top_verb(const AttachRequest& request) { return record_verb(request); }
#endif

#ifdef RECFN_ON_WINDOWS
int run_verb(const RunRequest&) {
  throw std::runtime_error(base::not_available("run") +
                           "; start the program with RECFN=summary, or with RECFN=out=FILE and "
                           "then use recfn report");
}
#endif

#ifndef RECFN_HAS_ALLOCATION_HOOK
void preload_allocation_hook(const std::filesystem::path&) {
  throw std::runtime_error(base::allocations_unavailable);
}
#endif

}  // namespace cli
RECFN_NAMESPACE_END
