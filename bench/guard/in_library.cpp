// Position-independent code reaches thread-local data through a call, so a guard costs more here.
#include <recfn/record_function.hpp>

#include "subjects.hpp"

BENCH_SUBJECT void bench::guarded_in_library() {
  RECFN_SCOPE("subject");
  empty_body();
}
