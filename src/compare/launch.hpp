// One run of one side, and the ways in which it can go wrong.
#pragma once

#include <stdexcept>
#include <string>

#include "compare/settings.hpp"
#include "platform/child_process.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// A side crashed, hung or gave no result. It ends one benchmark, and the others go on.
struct SideFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The suite's time limit has come.
struct TimeIsUp {};

/// The limits on a launch. The suite's time counts from when this is made.
class TimeLimits {
 public:
  explicit TimeLimits(const Settings& settings);

  platform::Deadline for_step(platform::Deadline began) const;
  /// Throws TimeIsUp once the suite's limit has come.
  void check() const;
  /// Throws for a step that has passed its deadline. One that took most of the suite's time counts
  /// as hung, since a short limit would hide every hang otherwise.
  [[noreturn]] void fail_late_step(const std::string& side, platform::Deadline began) const;

 private:
  Seconds timeout_;
  std::optional<Seconds> time_limit_;
  platform::Deadline began_ = std::chrono::steady_clock::now();
};

/// A process whose failures are thrown, as SideFailed or TimeIsUp.
class Launch {
 public:
  /// Messages call it `side`.
  Launch(std::string side, const platform::ChildOptions& options, const TimeLimits& limits);

  platform::ChildEnding wait_for_exit();
  /// Waits for it to exit with 0.
  platform::ChildEnding finish();
  /// Its next message, or nothing if it exits with 0 first.
  std::optional<std::string> receive();
  [[noreturn]] void fail(const std::string& what) const;

  platform::ChildProcess& process() { return process_; }

 private:
  std::string side_;
  const TimeLimits& limits_;
  platform::ChildProcess process_;
  platform::Deadline step_began_ = std::chrono::steady_clock::now();
};

}  // namespace comparing
RECFN_NAMESPACE_END
