// Inline code in programs that are already built reads these fields where they stood. Moving one
// takes a new SOVERSION and inline namespace.
#include <recfn/observer.hpp>
#include <recfn/record_function.hpp>

#include <cstddef>

namespace recfn::detail {

#if __SIZEOF_POINTER__ == 8
static_assert(sizeof(GlobalWord) == 64 && offsetof(GlobalWord, epoch) == 0);

static_assert(offsetof(ThreadWords, ticket) == 0 && offsetof(ThreadWords, sole_epoch) == 8 &&
              offsetof(ThreadWords, by_site_epoch) == 16 && offsetof(ThreadWords, random) == 32 &&
              offsetof(ThreadWords, site_thresholds) == 40 &&
              offsetof(ThreadWords, disabled) == 48 && offsetof(ThreadWords, parked) == 50);

static_assert(sizeof(Site) == 56 && offsetof(Site, category) == 16 && offsetof(Site, file) == 32 &&
              offsetof(Site, line) == 40 && offsetof(Site, kind) == 44 &&
              offsetof(Site, naming) == 45 && offsetof(Site, id) == 48);

static_assert(offsetof(CallFields, site_id) == 0 && offsetof(CallFields, thread_id) == 4 &&
              offsetof(CallFields, thread_index) == 8 && offsetof(CallFields, slot) == 12 &&
              offsetof(CallFields, depth) == 14 && offsetof(CallFields, plain) == 16 &&
              offsetof(CallFields, kind) == 17 && offsetof(CallFields, input_count) == 18 &&
              offsetof(CallFields, output_count) == 19 && offsetof(CallFields, name_size) == 20 &&
              offsetof(CallFields, name) == 24 && offsetof(CallFields, arguments) == 32 &&
              offsetof(CallFields, weight) == 40 && offsetof(CallFields, id) == 48 &&
              offsetof(CallFields, parent_id) == 56);

static_assert(offsetof(StateSlot, destroy) == 48);
static_assert(sizeof(Value) == 16 && sizeof(Argument) == 32);
static_assert(sizeof(RecordFunction) == 8 && sizeof(AsyncRecordFunction) == 8);
#endif

}  // namespace recfn::detail
