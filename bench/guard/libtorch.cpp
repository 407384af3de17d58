// The peer: libtorch's guard in its fastest form, which builds nothing unless a callback is due.
#include <ATen/record_function.h>

#include <memory>
#include <utility>

#include "subjects.hpp"

namespace bench::libtorch {

BENCH_SUBJECT void guarded() {
  auto due = at::getStepCallbacksUnlessEmpty(at::RecordScope::USER_SCOPE);
  if (C10_LIKELY(!due.has_value())) return empty_body();
  at::RecordFunction guard(std::move(*due));
  guard.before("subject");
  empty_body();
}

void add_empty_observer(double rate) {
  const auto start = [](const at::RecordFunction&) {
    return std::unique_ptr<at::ObserverContext>();
  };
  const auto end = [](const at::RecordFunction&, at::ObserverContext*) {};
  at::addGlobalCallback(at::RecordFunctionCallback(start, end).samplingProb(rate));
}

void clear_observers() { at::clearCallbacks(); }

}  // namespace bench::libtorch
