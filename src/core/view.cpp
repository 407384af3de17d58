#include "core/view.hpp"

#include <algorithm>

#include "core/context_data.hpp"
#include "core/quiescence.hpp"
#include "core/registry.hpp"
#include "core/thread_state.hpp"
#include "platform/process.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

// A record may be reused while it is read. What is read is then wrong but harmless: its observer
// fails the check that precedes each callback, and the epoch has moved on.
void add_seat(View& view, Record& record, std::uint64_t born) noexcept {
  Seat* place =
      std::find_if(view.begin(), view.end(), [&](const Seat& s) { return s.born >= born; });
  if (place != view.end() && place->born == born) return;
  std::move_backward(place, view.end(), view.end() + 1);
  ++view.size;

  place->record = &record;
  place->born = born;
  // Pairs with the registry's store, so that a table is seen wherever its flag is.
  place->flags = record.flags.load(std::memory_order_acquire);
  place->next_skip = SkipDistribution(record.call_rate.load(std::memory_order_relaxed));
  place->root_threshold = record.root_threshold.load(std::memory_order_relaxed);
  place->site_table = record.site_table.load(std::memory_order_relaxed);
  place->base_weight = place->weight =
      place->next_skip.weight() * Threshold::weight(place->root_threshold);
}

void add_if_enabled(View& view, const ObserverRef& observer) noexcept {
  if (observer.born <= view.epoch && observer.record->starts_since.load() == observer.born) {
    add_seat(view, *observer.record, observer.born);
  }
}

void summarise_seats(View& view) noexcept {
  view.flags = 0;
  view.uncertain = 0;
  std::fill(std::begin(view.certain), std::end(view.certain), 0);
  view.counts_down = true;
  for (std::uint32_t i = 0; i < view.size; ++i) {
    const Seat& seat = view.seats[i];
    view.flags |= seat.flags;
    // With a root to detect, every call has to come by.
    view.counts_down &= (seat.flags & (samples_calls | samples_roots)) == samples_calls;
    const bool decides = (seat.flags & (samples_calls | samples_roots | has_site_table)) != 0;
    if (decides) view.uncertain |= std::uint64_t{1} << i;
    for (const Kind kind : {Kind::scope, Kind::async, Kind::instant, Kind::counter}) {
      if (!decides && seat.wants(kind))
        view.certain[static_cast<int>(kind)] |= std::uint64_t{1} << i;
    }
  }
}

void open_quick_path(ThreadWords& words, ThreadState& thread) noexcept {
  const Seat& seat = thread.view.seats[0];
  if (thread.view.size != 1 || (seat.flags & (wants_ids | samples_calls | samples_roots)) != 0 ||
      guards_need_fences()) {
    return;
  }
  thread.sole = seat.record;
  thread.sole_wants_inputs = (seat.flags & wants_input_values) != 0;
  if ((seat.flags & has_site_table) != 0) {
    words.site_thresholds = seat.site_table;
    words.by_site_epoch = thread.view.epoch;
  } else {
    words.sole_epoch = thread.view.epoch;
  }
}

}  // namespace

void update_view(ThreadWords& words, std::uint64_t epoch) noexcept {
  ThreadState& thread = *words.state;
  View& view = thread.view;
  if (view.epoch == epoch && epoch != 0) return;
  void_ticket(words);
  view.epoch = epoch;
  view.size = 0;

  Registry::for_each_global([&](Record& record) {
    const std::uint64_t born = record.starts_since.load();
    if (born <= epoch) add_seat(view, record, born);
  });
  for (const ObserverRef& observer : thread.own) add_if_enabled(view, observer);
  if (thread.context != nullptr) {
    for (const ObserverRef& observer : thread.context->observers) add_if_enabled(view, observer);
  }
  summarise_seats(view);
}

void restart_view(ThreadWords& words, std::uint64_t epoch) noexcept {
  update_view(words, epoch);
  void_ticket(words);
  words.state->view.parked_tree = 0;
  if (words.random == 0) words.random = platform::entropy();
  for (Seat& seat : words.state->view) seat.skip = seat.next_skip(words.random);
  words.ticket = epoch;
  open_quick_path(words, *words.state);
}

}  // namespace detail
RECFN_NAMESPACE_END
