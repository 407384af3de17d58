// Lets `recfn compare` measure a program's Timers against those of another build.
#pragma once

#include <vector>

#include <recfn/detail/config.hpp>
#include <recfn/timer/timer.hpp>

RECFN_NAMESPACE_BEGIN

/// Under `recfn compare`, runs blocks of these timers as it asks, and returns true when the program
/// should exit. Otherwise returns false at once. A timer's name is its label, sub-label,
/// description and thread count. Call it once. Throws as Timer does.
RECFN_API bool serve_timers(const std::vector<Timer>& timers);

RECFN_NAMESPACE_END
