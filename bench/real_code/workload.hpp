// What each workload includes first: the guard of this build, and the loop that repeats a request.
#pragma once

#if defined(BENCH_RECFN)
#include <recfn/record_function.hpp>
#define BENCH_GUARD RECFN_FUNCTION()
#elif defined(BENCH_TRACY)
#include <tracy/Tracy.hpp>
#define BENCH_GUARD ZoneScoped
#else
#define BENCH_GUARD static_cast<void>(0)
#endif

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>

namespace bench {

/// Repeats `request` for argv[1] seconds, and prints what that took as JSON. `settled_cpu` leaves
/// out the first quarter of the time. Every request must give the same result, which is not 0.
template <class Request>
int repeat_request(int argc, char** argv, Request request) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  const Seconds length(argc > 1 ? std::atof(argv[1]) : 1);
  const Clock::time_point began = Clock::now();
  const auto cpu_time = [] { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; };
  const double cpu_at_start = cpu_time();
  const std::size_t result = request();
  bool steady = result != 0;
  double requests = 1;
  const auto repeat_until = [&](Seconds end) {
    do {
      steady = request() == result && steady;
      ++requests;
    } while (Clock::now() - began < end);
  };

  repeat_until(length / 4);
  const double early_requests = requests;
  const double early_cpu = cpu_time();
  repeat_until(length);
  const double cpu = cpu_time();
  std::printf(R"({"result": %zu, "requests": %.0f, "wall": %g, "cpu": %g, "settled_cpu": %g})"
              "\n",
              result, requests, Seconds(Clock::now() - began).count() / requests,
              (cpu - cpu_at_start) / requests, (cpu - early_cpu) / (requests - early_requests));
  return steady ? 0 : 1;
}

}  // namespace bench
