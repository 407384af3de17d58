// Every guard refers to these two, so this object is linked even from a static library.
#include <recfn/detail/dispatch.hpp>

#include "runtime/environment.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

GlobalWord global_word;
// Not initial-exec: that would make dlopen fail once the static TLS surplus is used up.
__thread ThreadWords thread_words;

namespace {

// The earliest priority that is not reserved, so that the host's static constructors are observed.
__attribute__((constructor(101))) void on_load() { runtime::start_from_environment(); }

}  // namespace
}  // namespace detail
RECFN_NAMESPACE_END
