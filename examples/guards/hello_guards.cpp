#include <recfn/observer.hpp>

#include <chrono>
#include <iostream>

using Clock = std::chrono::steady_clock;

int count_primes(int limit) {
  RECFN_FUNCTION();
  int count = 0;
  for (int n = 2; n < limit; ++n) {
    int divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0) ++divisor;
    count += divisor * divisor > n ? 1 : 0;
  }
  return count;
}

int main() {
  std::cout << count_primes(1'000) << " primes, with nobody watching\n";

  recfn::ObserverHandle stopwatch = recfn::add_global_observer(recfn::Observer(
      [](const recfn::Call&) { return Clock::now(); },
      [](const recfn::Call& call, Clock::time_point began) {
        const auto took =
            std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - began);
        std::cout << call.name() << " took " << took.count() << " us\n";
      }));

  std::cout << count_primes(100'000) << " primes\n";
}
