// What the user asks of a comparison.
#pragma once

#include <recfn/timer/paired.hpp>

#include <optional>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN
namespace comparing {

enum class ClockKind { cpu, real };

struct Settings {
  /// Only the two margins and the confidence are used. The confidence is for the whole suite.
  PairedOptions verdicts{};
  /// Each benchmark's own needs decide, if it is not set.
  std::optional<ClockKind> clock{};
  /// Never have both sides alive at once.
  bool one_at_a_time = false;

  std::optional<Seconds> time_limit{};
  /// After this, a benchmark that has enough samples for a clear case is left inconclusive.
  Seconds max_time{10};
  /// A launch that lasts longer has hung.
  Seconds timeout{60};

  // For benchmark programs.
  std::string filter{};
  std::vector<std::string> arguments{};
  /// The shortest time that one measurement runs. It is chosen for each suite, if it is not set.
  std::optional<Seconds> min_time{};

  // For commands.
  std::size_t warmup_runs = 1;
  /// None, one for both sides, or one for each.
  std::vector<std::string> prepare{};
};

}  // namespace comparing
RECFN_NAMESPACE_END
