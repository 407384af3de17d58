// Times an OpenMP loop on one thread and on two.
#include <omp.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

#include <recfn/timer.hpp>

int main() {
  using namespace std::chrono_literals;
  recfn::Timer timer([] {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 100'000; ++i) sum += std::sqrt(i);
    return sum;
  });
  timer.label("Square roots").warmup();
  timer.threads_hook([](int threads) {
    const int before = omp_get_max_threads();
    omp_set_num_threads(threads);
    return before;
  });

  omp_set_num_threads(3);
  const std::vector<recfn::Measurement> results{timer.threads(1).blocked_autorange({50ms}),
                                                timer.threads(2).blocked_autorange({50ms})};
  std::cout << recfn::Compare(results) << "OpenMP is back at " << omp_get_max_threads() << ".\n";
}
