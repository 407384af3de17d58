// The outcome of a comparison as plain data, and the forms in which it is written.
#pragma once

#include <recfn/diff.hpp>

#include <cmath>
#include <string>
#include <vector>

#include "compare/evidence.hpp"
#include "compare/settings.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// How the two sides share the machine.
enum class Method {
  side_by_side,   ///< At once, on one CPU.
  short_turns,    ///< Both stay alive, and measure when asked.
  one_at_a_time,  ///< One has ended before the other starts.
};

struct Result {
  std::string name{};
  Finding finding{};
  /// Of each side. Without any, only the name and the verdict mean something.
  std::size_t launches = 0;
  /// For one iteration: the median over launches.
  Seconds old_time{};
  Seconds new_time{};
  ClockKind clock = ClockKind::cpu;
  Method method = Method::side_by_side;

  bool has_interval() const {
    return launches != 0 &&
           (std::isfinite(finding.log_ratio.low) || std::isfinite(finding.log_ratio.high));
  }
};

struct LeftOut {
  std::string name;
  std::string reason;
};

struct Report {
  PairedOptions verdicts{};
  /// How many of each side the intervals cover, or 0 if layout is not ruled out.
  std::size_t layouts = 0;
  /// False if the layouts are too few for the intervals to have the confidence that was asked for.
  bool reaches_confidence = true;
  std::vector<Result> results{};
  std::vector<std::string> only_in_old{};
  std::vector<std::string> only_in_new{};
  std::vector<LeftOut> skipped{};
  std::vector<LeftOut> errors{};
  /// Whole sentences.
  std::vector<std::string> notes{};
  /// Of commands that have guards.
  std::optional<Diff> scopes{};
};

std::string table_of(const Report& report, bool color);
std::string markdown_of(const Report& report);
std::string json_of(const Report& report);
std::string svg_of(const Report& report);

/// All that a table says below its rows, as plain text.
std::vector<std::string> sentences_of(const Report& report);
/// "+2.1% (+1.8% to +2.4%)", or empty if nothing was measured.
std::string change_of(const Result& result);
/// "+2.1%".
std::string percent_of(double log_ratio);

}  // namespace comparing
RECFN_NAMESPACE_END
