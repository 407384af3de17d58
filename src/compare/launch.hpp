// One run of one side, and the ways in which it can go wrong.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "compare/settings.hpp"
#include "platform/linux/child_process.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// A side crashed, hung or gave no result. It ends one benchmark, and the others go on.
struct SideFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The suite's time limit has come.
struct TimeIsUp {};

/// The limits on a launch. The suite's time counts from `began`.
class TimeLimits {
 public:
  explicit TimeLimits(const Settings& settings,
                      platform::Deadline began = std::chrono::steady_clock::now());

  /// A step gets half of the suite's time at most, so that a hang leaves some for the others.
  platform::Deadline for_step(platform::Deadline began) const;
  /// Throws TimeIsUp once the suite's limit has come.
  void check() const;
  /// Throws for a step that has passed its deadline. One that the suite's limit cut short has hung
  /// only if it lasted far longer than the `longest` before it, which is 0 if there was none.
  [[noreturn]] void fail_late_step(const std::string& side, platform::Deadline began,
                                   Seconds longest) const;
  /// Where launches keep the longest step that this work has finished.
  Seconds& longest_step_of(const std::string& work) const { return longest_steps_[work]; }

 private:
  Seconds timeout_;
  std::optional<Seconds> time_limit_;
  platform::Deadline began_;
  mutable std::map<std::string, Seconds> longest_steps_;
};

/// A process whose failures are thrown, as SideFailed or TimeIsUp.
class Launch {
 public:
  /// Messages call it `side`. Launches of the same `work`, or else side, should last about as long.
  Launch(std::string side, const platform::ChildOptions& options, const TimeLimits& limits,
         const std::string& work = "");

  platform::ChildEnding wait_for_exit();
  /// Waits for it to exit with 0.
  platform::ChildEnding finish();
  /// Its next message, or nothing if it exits with 0 first.
  std::optional<std::string> receive();
  [[noreturn]] void fail(const std::string& what) const;

  platform::ChildProcess& process() { return process_; }

 private:
  void end_step();

  std::string side_;
  const TimeLimits& limits_;
  Seconds& longest_step_;
  platform::ChildProcess process_;
  platform::Deadline step_began_ = std::chrono::steady_clock::now();
};

}  // namespace comparing
RECFN_NAMESPACE_END
