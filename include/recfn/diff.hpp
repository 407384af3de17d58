// What changed between two runs, or two sets of runs, as plain, owned data.
// <recfn/diff_export.hpp> turns it into text and files.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/summary.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

RECFN_NAMESPACE_BEGIN

/// One scope on one side. `calls`, `total`, `self` and `measures` are those of an average run.
struct RunFigures {
  double calls = 0;
  std::chrono::nanoseconds total{};
  std::optional<std::chrono::nanoseconds> self{};
  std::chrono::nanoseconds mean{};
  std::chrono::nanoseconds p99{};
  std::vector<MeasureStats> measures{};
};

/// Why a scope's time changed. Two causes are named where each has a quarter of the other's effect.
enum class Cause : std::uint8_t {
  unchanged,
  appeared,
  vanished,
  more_calls,
  fewer_calls,
  slower_calls,
  faster_calls,
  more_and_slower_calls,
  more_but_faster_calls,
  fewer_but_slower_calls,
  fewer_and_faster_calls,
  /// An overhead budget muted the scope, so its number of calls is too rough to tell.
  unknown,
};

struct ScopeDiff {
  /// As in ScopeStats.
  std::string name{};
  std::string thread{};
  std::string inputs{};
  bool async = false;
  bool estimated = false;
  Cause cause = Cause::unchanged;
  /// All 0 on a side that does not have the scope.
  RunFigures before{};
  RunFigures after{};
  /// Chance alone keeps `change` within this about 19 times in 20, going by how much the runs of
  /// each side differ. Unknown unless each side has two runs or more.
  std::optional<std::chrono::nanoseconds> noise{};

  /// The time gained, or if negative lost, in an average run.
  std::chrono::nanoseconds change() const noexcept { return after.total - before.total; }
  bool within_noise() const noexcept { return noise && std::chrono::abs(change()) <= *noise; }
};

/// One path of names, in an average run of each side.
struct NodeDiff {
  std::string name{};
  /// An earlier index of `Diff::tree`; anything else makes this node a root.
  std::uint32_t parent = CallNode::none;
  std::chrono::nanoseconds before{};
  std::chrono::nanoseconds after{};
  double calls_before = 0;
  double calls_after = 0;
};

struct Diff {
  /// The greatest change first, whichever its sign.
  std::vector<ScopeDiff> rows{};
  /// Parents come before their children. Empty unless every run has a tree.
  std::vector<NodeDiff> tree{};
  std::uint64_t runs_before = 0;
  std::uint64_t runs_after = 0;
  /// Scopes that were lost in all runs of the side, and are in no row.
  std::uint64_t dropped_before = 0;
  std::uint64_t dropped_after = 0;
};

/// Functions are matched by their signatures, so they may have moved in the source.
RECFN_API Diff diff(const Summary& before, const Summary& after);

/// Each summary is one run. Throws std::invalid_argument if a side has none.
RECFN_API Diff diff(std::vector<Summary> before, std::vector<Summary> after);

RECFN_NAMESPACE_END
