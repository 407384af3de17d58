// Uses the Timer, which needs nothing of the rest of recfn.
#include <recfn/timer.hpp>

#include <chrono>
#include <cstdio>

int main() {
  std::chrono::nanoseconds now{};
  recfn::Timer timer([&] { now += std::chrono::milliseconds(1); });
  timer.clock([&] { return now; });
  std::printf("median %g s\n", timer.timeit(10).median().count());
}
