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

TimeLimits::TimeLimits(const Settings& settings, platform::Deadline began)
    : timeout_(settings.timeout), time_limit_(settings.time_limit), began_(began) {}

platform::Deadline TimeLimits::for_step(platform::Deadline began) const {
  const platform::Deadline own = later_by(began, timeout_);
  if (!time_limit_) return own;
  return std::min({own, later_by(began, *time_limit_ / 2), later_by(began_, *time_limit_)});
}

void TimeLimits::check() const {
  if (time_limit_ && std::chrono::steady_clock::now() >= later_by(began_, *time_limit_))
    throw TimeIsUp();
}

void TimeLimits::fail_late_step(const std::string& side, platform::Deadline began,
                                Seconds longest) const {
  const platform::Deadline deadline = for_step(began);
  if (deadline == later_by(began, timeout_)) {
    throw SideFailed(fmt::format("{} hung: it was killed after {:g} s, which --timeout sets", side,
                                 timeout_.count()));
  }
  if (time_limit_ && deadline == later_by(began, *time_limit_ / 2))
    throw SideFailed(side + " hung, or is too slow: one run took half of --time-limit");
  // A busy machine can hold up even the shortest launch for a moment.
  const Seconds lasted = deadline - began;
  if (longest == Seconds(0) || lasted < std::max(10 * longest, Seconds(1))) throw TimeIsUp();
  throw SideFailed(fmt::format(
      "{} hung: one run had lasted {:.3g} s at the time limit, and earlier ones {:.3g} s at most",
      side, lasted.count(), longest.count()));
}

Launch::Launch(std::string side, const platform::ChildOptions& options, const TimeLimits& limits,
               const std::string& work)
    : side_(std::move(side)),
      limits_(limits),
      longest_step_(limits.longest_step_of(work.empty() ? side_ : work)),
      process_(options) {}

void Launch::end_step() {
  const platform::Deadline now = std::chrono::steady_clock::now();
  longest_step_ = std::max<Seconds>(longest_step_, now - step_began_);
  step_began_ = now;
}

platform::ChildEnding Launch::wait_for_exit() {
  const std::optional<platform::ChildEnding> ending = process_.wait(limits_.for_step(step_began_));
  if (!ending) limits_.fail_late_step(side_, step_began_, longest_step_);
  end_step();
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
  end_step();
  return message;
}

void Launch::fail(const std::string& what) const {
  throw SideFailed(side_ + " " + what + last_words(process_.errors()));
}

}  // namespace comparing
RECFN_NAMESPACE_END
