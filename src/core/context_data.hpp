// What a Context points to. It never changes once captured, and keeps no observer alive.
#pragma once

#include <recfn/limits.hpp>

#include <atomic>
#include <cstdint>
#include <vector>

#include "base/fixed_list.hpp"
#include "core/frame.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

using ThreadObservers = base::FixedList<ObserverRef, limits::thread_observers>;

struct ContextData {
  struct Parent {
    ObserverRef observer;
    std::uint64_t id;
  };

  std::atomic<std::size_t> references{1};
  /// 0 unless an observer was told of the capture.
  std::uint64_t id = 0;
  std::uint64_t root_draw = 0;
  ThreadObservers observers;
  std::vector<Parent> parents;
};

/// The id of the nearest scope, from `innermost` outwards, that the slot's observer started; else
/// 0.
std::uint64_t find_parent(const Frame* innermost, const ObserverSlot& slot) noexcept;

/// Takes a context's frame off the stack, and puts the next context in effect.
void remove_context_frame(ThreadState& thread, Frame& frame) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
