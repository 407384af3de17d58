// Tells the observers that asked for it what happens to the calling thread.
#pragma once

#include <recfn/thread.hpp>

#include <cstdint>

#include "core/thread_words.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// The thread must have a state. Does nothing inside a callback. Observers that skip the tree of
/// `root_draw` are passed over, unless it is 0.
void send_thread_event(ThreadWords& words, ThreadEvent::Type type, std::uint64_t context_id = 0,
                       std::uint64_t root_draw = 0) noexcept;

/// Whether send_thread_event would reach anybody.
bool has_thread_event_listener(ThreadWords& words, std::uint64_t root_draw) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
