// What guards cost beside real work: small matrix products, under no observer, an empty one, and
// one that is sampled. Ends by checking the sampler's count against the expected one.
#include <dnnl.h>
#include <recfn/observer.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <vector>

#include "support/flags.hpp"

namespace {

constexpr double low_rate = 1e-4;

class Product {
 public:
  explicit Product(int side)
      : side_(side), input_(static_cast<std::size_t>(side) * side), output_(input_.size()) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    for (float& item : input_) item = normal(random);
  }

  __attribute__((noinline)) void operator()() {
    RECFN_SCOPE("gemm", "side", side_);
    const dnnl_status_t status = dnnl_sgemm('N', 'N', side_, side_, side_, 1, input_.data(), side_,
                                            input_.data(), side_, 0, output_.data(), side_);
    if (status != dnnl_success) throw std::runtime_error("dnnl_sgemm failed");
  }

 private:
  int side_;
  std::vector<float> input_;
  std::vector<float> output_;
};

__attribute__((noinline)) void bare_guard() { RECFN_SCOPE("bare"); }

template <class Work>
double microseconds_for(int calls, Work&& work) {
  const auto began = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; ++i) work();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - began)
      .count();
}

void run_round(const char* title, int calls) {
  std::printf("%s\n", title);
  const auto print = [&](const char* what, double microseconds) {
    std::printf("  %-22s %d calls  %10.1f us  %8.2f ns each\n", what, calls, microseconds,
                microseconds * 1e3 / calls);
  };
  print("matrix product, 1x1", microseconds_for(calls, Product(1)));
  print("matrix product, 16x16", microseconds_for(calls, Product(16)));
  print("bare guard", microseconds_for(calls, bare_guard));
}

void run_observed_round(const char* title, int calls, double rate) {
  const recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer([](const recfn::Call&) {}, [](const recfn::Call&) {}).sampling(rate));
  run_round(title, calls);
}

void count_samples(int scopes) {
  long callbacks = 0;
  const recfn::ObserverHandle handle = recfn::add_global_observer(
      recfn::Observer([&](const recfn::Call&) { ++callbacks; }).sampling(low_rate));
  const double microseconds = microseconds_for(scopes, bare_guard);
  const double expected = scopes * low_rate;
  std::printf("Sampled at 1e-4, %d scopes in %.0f us: %ld callbacks, expected %.0f (sd %.0f)\n",
              scopes, microseconds, callbacks, expected, std::sqrt(expected * (1 - low_rate)));
}

}  // namespace

int main(int argc, char** argv) {
  int calls = 10'000;
  int sampled_calls = 10'000'000;
  bench::Flags("Times guards around small matrix products, and counts a sampled observer's calls.")
      .add("iter", calls, "Calls in each timing")
      .add("sampled_iter", sampled_calls, "Scopes over which the callbacks are counted")
      .parse(argc, argv);

  run_round("Warm-up", calls);
  run_round("No observer", calls);
  run_observed_round("One empty observer", calls, 1);
  run_observed_round("One empty observer, sampled at 1e-4", calls, low_rate);
  count_samples(sampled_calls);
}
