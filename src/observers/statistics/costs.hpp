// What measuring costs on this machine: for the budget, and for the estimate in a summary.
#pragma once

#include <recfn/statistics.hpp>

#include "observers/statistics/budget.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

/// Where calls will be skipped and no other observer would see it, this times real guards, for
/// about a millisecond. Otherwise it goes by the cost of reading the clock. Throws std::bad_alloc.
Costs costs_of(const StatisticsOptions& options);

}  // namespace stats
RECFN_NAMESPACE_END
