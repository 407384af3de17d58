// Decides which observers take one call. It builds nothing, so a call that none takes costs no
// frame.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/quiescence.hpp"
#include "core/site_rates.hpp"
#include "core/thread_state.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {

/// The quick path leaves a winning draw for us to make again. If we have no use for it, it must not
/// fall to the next call.
inline void discard_draw(ThreadWords& words) noexcept { words.random = step_random(words.random); }

__attribute__((cold, noinline)) inline std::uint64_t meet_site(ThreadState& thread,
                                                               const Seat& seat,
                                                               std::uint32_t site_id) noexcept {
  announce(thread.hazards[0], seat.record);
  const std::uint64_t threshold = seat.record->starts_in(thread.view.epoch)
                                      ? resolve_site(*seat.record, site_id)
                                      : Threshold::filtered;
  withdraw(thread.hazards[0], busy_mark());
  return threshold;
}

/// Whether a seat that samples or filters takes this call. If so, sets its weight.
RECFN_DETAIL_INLINE bool takes_call(ThreadWords& words, ThreadState& thread, Seat& seat, Kind kind,
                                    std::uint32_t site_id, std::uint64_t tree) noexcept {
  if (seat.skip > 0) {
    --seat.skip;
    return false;
  }
  if ((seat.flags & samples_calls) != 0) seat.skip = seat.next_skip(words.random);
  if (!seat.wants(kind)) {
    discard_draw(words);
    return false;
  }
  if (!seat.keeps_tree(tree)) return false;
  if ((seat.flags & has_site_table) == 0) return true;

  std::uint64_t threshold = seat.site_table[site_id].load(std::memory_order_relaxed);
  if (threshold == Threshold::unknown) threshold = meet_site(thread, seat, site_id);
  seat.weight = seat.base_weight;
  if (threshold == Threshold::always) return true;
  words.random = step_random(words.random);
  if (!Threshold::passes(threshold, words.random)) return false;
  seat.weight *= Threshold::weight(threshold);
  return true;
}

/// Moves the distance to the nearest sample from the seats into the ticket.
RECFN_DETAIL_NOINLINE inline void wind_ticket(ThreadWords& words, View& view) noexcept {
  std::uint64_t countdown = longest_countdown;
  for (const Seat& seat : view) countdown = std::min(countdown, seat.skip);
  for (Seat& seat : view) seat.skip -= countdown;
  words.ticket = view.epoch + countdown;
}

/// One bit for each seat that takes the call. The thread must be busy, and its ticket due.
RECFN_DETAIL_INLINE std::uint64_t choose_seats(ThreadWords& words, ThreadState& thread, Kind kind,
                                               std::uint32_t site_id, std::uint64_t tree) noexcept {
  View& view = thread.view;
  std::uint64_t chosen = view.certain[static_cast<int>(kind)];
  for (std::uint64_t left = view.uncertain; left != 0; left &= left - 1) {
    if (takes_call(words, thread, view.seats[__builtin_ctzll(left)], kind, site_id, tree)) {
      chosen |= left & -left;
    }
  }
  if (view.counts_down) wind_ticket(words, view);
  return chosen;
}

/// Inside a tree that nobody keeps, guards need not even call the library.
inline void park_if_tree_is_skipped(ThreadWords& words, ThreadState& thread) noexcept {
  View& view = thread.view;
  const std::uint64_t tree = thread.frames.top->tree;
  if (tree == 0) return;
  for (const Seat& seat : view) {
    if (seat.keeps_tree(tree)) return;
  }
  view.parked_tree = tree;
  words.parked = true;
  words.ticket = view.epoch + longest_countdown;
}

}  // namespace detail
RECFN_NAMESPACE_END
