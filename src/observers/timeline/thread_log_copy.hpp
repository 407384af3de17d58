// A thread log as it was at one moment, read while its thread went on. Async-signal-safe.
//
// A scope moves from the table to the log as it ends, and the reader cannot see both at once. So it
// notes the log's position and the time, then copies the table, then takes the log up to where that
// has got. Of the records added meanwhile, it keeps those of scopes that were open at the time.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/trace.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "observers/timeline/event_format.hpp"
#include "observers/timeline/event_log.hpp"
#include "observers/timeline/page_buffer.hpp"
#include "observers/timeline/thread_log.hpp"
#include "platform/clock.hpp"
#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

/// A thread may have named itself through the OS since it was first seen.
inline std::string_view present_name(const ThreadIdentity& thread, char (&buffer)[16]) noexcept {
  if (thread.named || thread.exited) return thread.name();
  const std::string_view name = platform::read_thread_name(thread.id, buffer);
  return name.empty() ? thread.name() : name;
}

struct ThreadLogCopy {
  /// Whether to wait for a thread log that is changing hands. Its thread may be the one that
  /// crashed.
  enum class Patience : bool { none, some };

  const ThreadLog* thread_log = nullptr;
  /// The thread of the events after the last thread_ended record.
  ThreadIdentity thread{};
  Trace::Losses lost{};
  /// The log's position then, if any scope was lost.
  std::uint64_t first_loss_at = 0;
  float compact_weight = 1;
  /// False if something is missing for want of memory.
  bool whole = true;
  /// The moment, and the log's position then.
  std::uint64_t cut = 0;
  std::uint64_t settled = 0;
  LogView log{};
  PageBuffer open{};

  /// Of a ring, it takes no more than the latest `most_words`.
  void read(const ThreadLog& from, const platform::Clock& clock, Patience patience,
            std::uint64_t most_words = all_words) noexcept;

  /// Visits the events in the order they ended, and then the scopes that were still open.
  template <class Visit>
  void for_each_event(Visit visit) {
    // Whatever a ring has replaced ended no later than its oldest event.
    std::optional<std::uint64_t> oldest_end;
    const auto visit_with_losses = [&](Event& event, std::uint64_t after) {
      if (RECFN_DETAIL_UNLIKELY(log.first != 0)) {
        if (!oldest_end && event.type() == EventType::scope && !event.unfinished())
          oldest_end = event.end;
        event.children_lost = !oldest_end || ticks_between(event.begin, *oldest_end) > 0;
      }
      if (RECFN_DETAIL_UNLIKELY(lost.scopes != 0) && after > first_loss_at)
        event.children_lost = true;
      visit(event);
    };
    log.for_each_event(compact_weight, [&](Event& event, std::uint64_t after) {
      if (RECFN_DETAIL_UNLIKELY(after >= settled) && !reconcile(event, after > settled)) return;
      if (event.type() != EventType::padding) visit_with_losses(event, after);
    });
    for_each_record(open, [&](Event event) {
      // If nothing ended meanwhile, they all belong, whatever the clock says.
      const bool belongs = log.end == settled || ticks_between(event.begin, cut) >= 0;
      if (belongs && event.type() == EventType::scope) visit_with_losses(event, UINT64_MAX);
    });
  }

 private:
  bool reconcile(Event& event, bool late) noexcept;
};

}  // namespace timeline
RECFN_NAMESPACE_END
