// Opening and closing a scope in full generality. The quick path falls back on these.
#pragma once

#include <recfn/detail/dispatch.hpp>

#include "core/frame.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// How far a guard can go before it has to evaluate something.
enum class Needs : std::uint8_t { nothing, inputs_if_wanted, more };

Opened open_general(ThreadWords& words, const Site& site, const char* function, Needs needs);

/// Runs the ends that are owed, and frees the frame.
void close_general(Frame& frame);

/// The same, for a thread that is already marked busy in `hazard`.
void close_while_busy(std::atomic<Record*>& hazard, Frame& frame);

}  // namespace detail
RECFN_NAMESPACE_END
