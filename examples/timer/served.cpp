// Timers that `recfn compare` can measure against another build of this program.
#include <recfn/timer.hpp>

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

int main() {
  const std::string text(10'000, 'x');
  recfn::Timer count([&] { return std::count(text.begin(), text.end(), '\n'); });
  recfn::Timer copy([&] { return std::string(text); });

  const std::vector<recfn::Timer> timers{count.label("count lines"), copy.label("copy")};
  if (recfn::serve_timers(timers)) return 0;
  for (const recfn::Timer& timer : timers) std::cout << timer.adaptive_autorange() << '\n';
}
