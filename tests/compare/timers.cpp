// Timers on a simulated clock, for the tests of `recfn compare`. FACTOR scales the time of one.
#include <recfn/timer.hpp>

#include <cstdlib>

int main() {
  const int factor = std::getenv("FACTOR") != nullptr ? std::atoi(std::getenv("FACTOR")) : 1;
  std::chrono::nanoseconds now{0};
  const auto timer_of = [&now](int microseconds) {
    return recfn::Timer([&now, microseconds] { now += std::chrono::microseconds(microseconds); })
        .clock([&now] { return now; })
        .env(std::to_string(microseconds));
  };
  const bool served =
      recfn::serve_timers({timer_of(10 * factor).label("sort").sub_label("a \"b\"").threads(2),
                           timer_of(10), timer_of(0).label("empty")});
  return served ? 0 : 1;
}
