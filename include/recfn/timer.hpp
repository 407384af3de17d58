// Everything for benchmarks: time a callable, compare two, and report the results.
// Link recfn::timer. It does not need the guards.
#pragma once

#include <recfn/timer/barrier.hpp>
#include <recfn/timer/compare.hpp>
#include <recfn/timer/files.hpp>
#include <recfn/timer/measurement.hpp>
#include <recfn/timer/paired.hpp>
#include <recfn/timer/serve.hpp>
#include <recfn/timer/timer.hpp>
