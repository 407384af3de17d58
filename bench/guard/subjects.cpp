#include "subjects.hpp"

#include <recfn/runtime_site.hpp>

#include <string>

namespace bench {
namespace {

int rows = 16;
std::string operator_name = "aten::linear";
const recfn::RuntimeSite runtime_site(operator_name);

void (*const volatile callback)() = bare;

BENCH_SUBJECT void call_back() {
  callback();
  empty_body();
}

void (*const volatile library)() = call_back;

}  // namespace

BENCH_SUBJECT void bare() { empty_body(); }

BENCH_SUBJECT void four_calls() {
  library();
  empty_body();
  library();
}

BENCH_SUBJECT void guarded() {
  RECFN_SCOPE("subject");
  empty_body();
}

BENCH_SUBJECT void guarded_with_inputs() {
  RECFN_SCOPE("subject", "rows", rows, "operator", operator_name);
  empty_body();
}

BENCH_SUBJECT void guarded_dynamic() {
  RECFN_DYNAMIC_SCOPE(operator_name);
  empty_body();
}

BENCH_SUBJECT void guarded_async() {
  const recfn::AsyncRecordFunction scope = RECFN_BEGIN_ASYNC("subject");
  empty_body();
}

BENCH_SUBJECT void guarded_at_runtime_site() {
  const recfn::RecordFunction scope = runtime_site.begin();
  empty_body();
}

}  // namespace bench
