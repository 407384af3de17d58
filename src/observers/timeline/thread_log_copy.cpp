#include "observers/timeline/thread_log_copy.hpp"

#include "platform/thread.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

void ThreadLogCopy::read(const ThreadLog& from, const platform::Clock& clock, Patience patience,
                         std::uint64_t most_words) noexcept {
  thread_log = &from;
  platform::Backoff backoff;
  for (int tries_left = patience == Patience::some ? 400 : 3; tries_left-- != 0;) {
    const Word version = from.version();
    settled = from.log().published();
    cut = clock.point().ticks;
    const bool steady = from.copy_state(version, *this);
    if (steady || tries_left == 0) {
      whole = from.log().view(log.end, most_words, log) && whole;
      // Unless the writer went right round the ring while this thread was not running.
      if (log.first < settled || log.first == 0) break;
    }
    if (patience == Patience::some) backoff.wait();
  }
  log.keep_latest(most_words);
}

// Takes the last record before the cut, whose scope may not have left the table yet, and the `late`
// ones after it. Says whether to keep the event, and strikes its twin from the open scopes.
bool ThreadLogCopy::reconcile(Event& event, bool late) noexcept {
  if (event.type() == EventType::thread_ended) return true;
  if (late && ticks_between(event.begin, cut) < 0) return false;
  // After a scope that took no time, another may well have begun at the same tick.
  if (event.type() != EventType::scope || (!late && event.begin == event.end)) return true;
  for (std::size_t at = 0; at < open.size(); at += record_words(open.data()[at])) {
    const Event twin(open.data() + at, compact_weight);
    if (twin.type() != EventType::scope || twin.depth != event.depth) continue;
    if (twin.begin != event.begin || twin.site != event.site) continue;
    open.data()[at] = rich_head(EventType::padding, record_words(twin.head));
  }
  if (late && ticks_between(event.end, cut) < 0) event.ending = Ending::unfinished;
  return true;
}

}  // namespace timeline
RECFN_NAMESPACE_END
