// Position-independent code reaches the epoch through a pointer, which takes one more load.
#include <recfn/record_function.hpp>

#include "subjects.hpp"

BENCH_SUBJECT void bench::guarded_in_library() {
  RECFN_SCOPE("subject");
  empty_body();
}
