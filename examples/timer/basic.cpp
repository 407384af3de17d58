// Times one statement in each of the four ways.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>

#include <recfn/timer.hpp>

int main() {
  using namespace std::chrono_literals;
  const std::string text(10'000, 'x');

  recfn::Timer timer([&] { return std::count(text.begin(), text.end(), '\n'); });
  timer.label("count lines").bytes(10'000);
  std::cout << timer.measure() << '\n';

  recfn::AdaptiveOptions options;
  options.threshold = 0.05;
  options.max_run_time = 500ms;
  const recfn::Measurement m = timer.adaptive_autorange(options);
  std::cout << m.median() / 1ns << " ns, " << m.stop_reason() << '\n';

  std::cout << timer.blocked_autorange() << '\n' << timer.timeit(1000) << '\n';
}
