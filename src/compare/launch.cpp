#include "compare/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

RECFN_NAMESPACE_BEGIN
namespace comparing {
namespace {

platform::Deadline later_by(platform::Deadline start, Seconds time) {
  constexpr Seconds year{365.0 * 24 * 3600};
  return start + std::chrono::duration_cast<platform::Deadline::duration>(std::min(time, year));
}

// Google Benchmark prints these on stderr in every run, so they explain no failure.
bool is_routine(std::string_view line) {
  for (const std::string_view start :
       {"Load Average:", "***WARNING***", "Run on (", "  L1 ", "  L2 ", "  L3 ", "  L4 "}) {
    if (line.substr(0, start.size()) == start) return true;
  }
  return false;
}

std::string last_words(std::string errors) {
  constexpr std::size_t longest = 300;
  errors.erase(errors.find_last_not_of(" \r\n") + 1);
  const std::string line = errors.substr(errors.rfind('\n') + 1, longest);
  return line.empty() || is_routine(line) ? "" : "; it last printed: " + line;
}

}  // namespace

TimeLimits::TimeLimits(const Settings& settings)
    : timeout_(settings.timeout), time_limit_(settings.time_limit) {}

platform::Deadline TimeLimits::for_step(platform::Deadline began) const {
  const platform::Deadline own = later_by(began, timeout_);
  return time_limit_ ? std::min(own, later_by(began_, *time_limit_)) : own;
}

void TimeLimits::check() const {
  if (time_limit_ && std::chrono::steady_clock::now() >= later_by(began_, *time_limit_))
    throw TimeIsUp();
}

void TimeLimits::fail_late_step(const std::string& side, platform::Deadline began) const {
  if (for_step(began) == later_by(began, timeout_)) {
    throw SideFailed(fmt::format("{} hung: it was killed after {:g} s, which --timeout sets", side,
                                 timeout_.count()));
  }
  if (for_step(began) - began <= time_limit_.value_or(Seconds(0)) / 2) throw TimeIsUp();
  throw SideFailed(side + " hung, or is too slow: one run took over half of --time-limit");
}

Launch::Launch(std::string side, const platform::ChildOptions& options, const TimeLimits& limits)
    : side_(std::move(side)), limits_(limits), process_(options) {}

platform::ChildEnding Launch::wait_for_exit() {
  const std::optional<platform::ChildEnding> ending = process_.wait(limits_.for_step(step_began_));
  if (!ending) limits_.fail_late_step(side_, step_began_);
  if (ending->signal != 0) fail(fmt::format("crashed ({})", ::strsignal(ending->signal)));
  return *ending;
}

platform::ChildEnding Launch::finish() {
  const platform::ChildEnding ending = wait_for_exit();
  if (ending.exit_code != 0) fail(fmt::format("exited with {}", ending.exit_code));
  return ending;
}

std::optional<std::string> Launch::receive() {
  step_began_ = std::chrono::steady_clock::now();
  std::optional<std::string> message = process_.receive(limits_.for_step(step_began_));
  if (!message) finish();
  step_began_ = std::chrono::steady_clock::now();
  return message;
}

void Launch::fail(const std::string& what) const {
  throw SideFailed(side_ + " " + what + last_words(process_.errors()));
}

}  // namespace comparing
RECFN_NAMESPACE_END
