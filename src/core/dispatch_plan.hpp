// The observers that apply to a thread in one epoch, in the order of their starts. A plan has a
// fixed size, so making it takes no lock and no allocation.
#pragma once

#include <cstdint>

#include "core/frame.hpp"
#include "core/observer_slot.hpp"
#include "core/sampler.hpp"
#include "core/thread_words.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

struct PlannedObserver {
  ObserverSlot* slot = nullptr;
  std::uint64_t registered_epoch = 0;
  std::uint32_t flags = 0;
  double call_rate = 1;
  /// For the calls that the thread's countdown lets through.
  std::uint64_t call_threshold = Threshold::always;
  std::uint64_t root_threshold = Threshold::always;
  /// Null unless it chooses by site.
  const SiteThreshold* site_table = nullptr;
  /// From the rates for calls and roots; and with the site's, for the call that is being opened.
  double base_weight = 1;
  double weight = 1;

  bool keeps_tree(std::uint64_t root_draw) const noexcept {
    return Threshold::passes(root_threshold, root_draw);
  }
};

struct DispatchPlan {
  /// 0 if the plan must be made again.
  std::uint64_t epoch = 0;
  /// Equals latest_epoch for as long as a callback needs no other check. Where guards must fence
  /// themselves it is one more, and so never does.
  std::uint64_t checked_epoch = 0;
  /// Differs between the plans of a thread.
  std::uint64_t serial = 0;
  /// The same if each observer takes every scope, with no sampling or filter; else `never`.
  std::uint64_t plain_serial = never;
  ObserverMask all = 0;
  /// For each Kind: the observers that take every call, and those that decide for each.
  ObserverMask certain[4] = {};
  ObserverMask deciding[4] = {};
  /// The flags of all observers together.
  std::uint32_t flags = 0;
  /// Whether the ticket skips calls for all of them, at the highest of their rates.
  bool counts_down = false;
  bool all_want_torch_ops = false;
  SkipDistribution countdown{};
  std::size_t size = 0;
  PlannedObserver observers[most_observers];

  PlannedObserver* begin() noexcept { return observers; }
  PlannedObserver* end() noexcept { return observers + size; }
};

/// Makes the plan for this epoch, unless the thread has it. The thread must be busy.
void update_plan(ThreadWords& words, std::uint64_t epoch) noexcept;

/// Draws the calls to skip before the next sample. The thread must be busy.
void restart_countdown(ThreadWords& words) noexcept;

/// For a guard that finds its thread not ready. Null if this call is to go unobserved.
ThreadState* prepare_thread(ThreadWords& words, Kind kind) noexcept;

}  // namespace detail
RECFN_NAMESPACE_END
