// How one benchmark is measured: a trial launch shows which ways are valid for it, and each sample
// then launches both sides in the best of those.
#pragma once

#include "compare/program.hpp"
#include "compare/suite.hpp"

RECFN_NAMESPACE_BEGIN
namespace comparing {

/// What one side showed when it ran one name alone.
struct Trial {
  /// One for each benchmark of that name; none if it was only a line that the program printed.
  std::vector<Reading> readings{};
  /// The CPU time that the benchmark added to the launch.
  Seconds cost{};
  /// It sleeps, or waits for something, while it is timed.
  bool waits = false;
  /// Other threads or processes do part of its work.
  bool is_parallel = false;
};

struct Sides {
  const Program& old_side;
  const Program& new_side;
};

/// How long one launch measures. Where starting costs more, more is worth measuring.
Seconds min_time_for(const Sides& sides, const Settings& settings);

Trial run_trial(const Program& program, const std::string& name, Seconds min_time);

/// For the benchmark that has this `place` among those of its name. Throws Skipped or SideFailed.
/// The sides and the context must outlive the case.
Case make_case(const Sides& sides, const Trial& of_old, const Trial& of_new, std::size_t place,
               Context& context);

}  // namespace comparing
RECFN_NAMESPACE_END
