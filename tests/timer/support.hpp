// A simulated clock, and small helpers that the Timer's tests share.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <recfn/timer.hpp>

namespace timer_test {

using namespace std::chrono_literals;
using recfn::Compare;
using recfn::Measurement;
using recfn::Seconds;
using recfn::StopReason;
using recfn::TaskSpec;
using recfn::Timer;
using recfn::Verdict;

/// Time that passes only when a test says so.
struct FakeClock {
  FakeClock() = default;
  FakeClock(const FakeClock&) = delete;
  FakeClock& operator=(const FakeClock&) = delete;

  std::function<std::chrono::nanoseconds()> reader() {
    return [this] {
      ++reads;
      now_ns += read_ns;
      return std::chrono::nanoseconds(std::llround(now_ns));
    };
  }

  /// A Timer on this clock, whose block of `calls` calls takes `block_ns(calls)`.
  Timer timer_of_blocks(std::function<double(double calls)> block_ns) {
    return Timer::from_block([this, block_ns = std::move(block_ns)](std::int64_t count) {
             calls += count;
             if (count > 0) now_ns += block_ns(static_cast<double>(count));
           })
        .clock(reader())
        .progress(false);
  }

  Timer timer(double call_ns) {
    return timer_of_blocks([call_ns](double count) { return call_ns * count; });
  }

  double now_ns = 0;
  double read_ns = 0;
  std::int64_t reads = 0;
  std::int64_t calls = 0;
};

/// SplitMix64, because the standard's distributions differ between libraries.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  double uniform() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  /// Symmetric about 0 and bell-shaped, with a deviation of 1.
  double bell() { return 2 * (uniform() + uniform() + uniform() - 1.5); }

 private:
  std::uint64_t state_;
};

inline Measurement measured(const std::vector<double>& seconds, TaskSpec task = {},
                            StopReason reason = StopReason::none) {
  return {1, std::vector<Seconds>(seconds.begin(), seconds.end()), std::move(task), reason};
}

/// Five samples with the given median, and an IQR of `spread` times it.
inline Measurement around(double median, TaskSpec task = {}, double spread = 0) {
  std::vector<double> seconds;
  for (const double step : {-0.6, -0.5, 0.0, 0.5, 0.6})
    seconds.push_back(median * (1 + step * spread));
  return measured(seconds, std::move(task));
}

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  return testing::AssertionResult(text.find(part) != std::string::npos)
         << "looking for '" << part << "' in:\n"
         << text;
}

/// The message of the `Error` that `action` throws.
template <class Error = std::invalid_argument>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace timer_test
