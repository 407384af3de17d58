// Every guard refers to these two, so this object is linked even from a static library.
#include <recfn/detail/dispatch.hpp>

RECFN_NAMESPACE_BEGIN
namespace detail {

GlobalWord global_word;
// Not initial-exec: that would make dlopen fail once the static TLS surplus is used up.
__thread ThreadWords thread_words;

}  // namespace detail
RECFN_NAMESPACE_END
