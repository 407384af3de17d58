// Chooses how many calls go into a block.
#pragma once

#include <cstdint>

#include "timer/runner.hpp"

RECFN_NAMESPACE_BEGIN
namespace timing {

struct BlockSize {
  std::int64_t calls = 1;
  Seconds time{0};  ///< What a block of that size took.
  bool measurable = true;

  Seconds per_call() const { return time / static_cast<double>(calls); }
};

/// The first power of ten that dwarfs the clock's cost and takes a thousandth of the budget, or
/// that takes more than the budget. This is PyTorch's rule, call for call.
BlockSize size_by_powers_of_ten(Runner& runner, Seconds budget);

/// A block that lasts about `target`, or longer if the clock is slow or coarse, but no longer than
/// lets a hundred fit in `time_limit`. Finding it also warms the statement up.
BlockSize size_for_duration(Runner& runner, Seconds target, Seconds time_limit);

}  // namespace timing
RECFN_NAMESPACE_END
