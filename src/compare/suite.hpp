// Shares the time and the error rate among everything that is compared.
#pragma once

#include <functional>
#include <random>

#include "compare/launch.hpp"
#include "compare/report.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// A benchmark skipped itself, for this reason.
struct Skipped {
  std::string reason;
};

/// A benchmark that both sides have, or a pair of commands.
struct Case {
  std::string name;
  ClockKind clock;
  Method method;
  /// Launches each side once. It may throw SideFailed, Skipped or TimeIsUp.
  std::function<Sample(LayoutPair)> take_sample;
};

struct ProgressHooks {
  /// Is told what is being done, often.
  std::function<void(const std::string& activity)> working;
  std::function<void(const Result& result)> finished;
};

/// What the steps of one comparison share.
struct Context {
  const Settings& settings;
  ProgressHooks progress;
  TimeLimits limits{settings};
  std::mt19937_64 random{std::random_device{}()};
  /// It keeps what was found, whatever a step throws.
  Report report{settings.verdicts};

  bool toss_coin() { return (random() >> 63) != 0; }
};

/// Samples each case until it has a verdict or no more time, over `context.report.layouts`.
void run_cases(const std::vector<Case>& cases, Context& context);

/// These two fill the report. They throw TimeIsUp or platform::StopRequested if they are cut short.
void compare_benchmarks(const std::string& old_source, const std::string& new_source,
                        Context& context);
void compare_commands(const std::string& old_command, const std::string& new_command,
                      Context& context);

}  // namespace comparing
RECFN_NAMESPACE_END
