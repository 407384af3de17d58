// What the standard fallbacks do in their own way, run against the ordinary library.
#include <recfn/histogram.hpp>
#include <recfn/observer.hpp>

#include <cstdint>
#include <cstdio>
#include <string>

namespace {

int failures = 0;
int evaluated = 0;

void check(bool passed, const char* what) {
  if (!passed) std::printf("FAILED: %s\n", what);
  failures += passed ? 0 : 1;
}

int costly() { return ++evaluated; }

void each_way_to_start() {
  RECFN_FUNCTION();
  RECFN_SCOPE("constant", "key", costly());
  RECFN_DYNAMIC_SCOPE(std::string("dynamic"), "key", costly());
  RECFN_BEGIN(__func__).end();
  RECFN_BEGIN("expression", "key", costly()).end();
  RECFN_DYNAMIC_BEGIN(std::string("both"), "key", costly()).end();
}

std::string observe(bool with_inputs) {
  std::string seen;
  const auto start = [&](const recfn::Call& call) {
    seen += call.name();
    for (const recfn::Argument& input : call.inputs()) seen += std::to_string(input.value.as_int());
    seen += '(';
  };
  const recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer(start, [&](const recfn::Call&) { seen += ')'; }).needs_inputs(with_inputs));
  each_way_to_start();
  return seen;
}

void check_steps() {
  each_way_to_start();
  check(observe(false) ==
            "each_way_to_start(constant(dynamic(each_way_to_start()expression()both())))",
        "a scope that starts without its inputs ends");
  check(evaluated == 0, "inputs that nobody wants are not evaluated");
  check(observe(true) ==
            "each_way_to_start(constant1(dynamic2(each_way_to_start()expression3()both4())))",
        "inputs that are wanted are evaluated once");
}

// These guards cannot reach the ticket, so the library has to count down for them.
void check_sampling() {
  int taken = 0;
  recfn::seed_sampling(1);
  const recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call&) { ++taken; }, nullptr).sampling(0.01));
  for (int call = 0; call < 100'000; ++call) {
    RECFN_SCOPE("sampled");
  }
  check(taken > 850 && taken < 1150, "one call in a hundred is sampled");
}

void check_buckets() {
  using recfn::Histogram;
  for (std::uint32_t bucket = 0; bucket < Histogram::bucket_count; ++bucket) {
    check(Histogram::bucket_of(Histogram::lowest_in(bucket)) == bucket &&
              Histogram::bucket_of(Histogram::highest_in(bucket)) == bucket,
          "a bucket holds its own bounds");
  }
}

}  // namespace

int main() {
  check_steps();
  check_sampling();
  check_buckets();
  return failures;
}
