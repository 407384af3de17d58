// All that a recording keeps for one Call::thread_index(): the scopes that are open, and the log of
// events that are over. Threads that hold the index one after another share the thread log, so a
// short thread costs no more than its records.
#pragma once

#include <recfn/call.hpp>
#include <recfn/detail/config.hpp>
#include <recfn/limits.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/compiler.hpp"
#include "observers/timeline/event_format.hpp"
#include "observers/timeline/event_log.hpp"
#include "observers/timeline/pending_starts.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

class RecordWriter;
struct ThreadLogCopy;

struct ThreadIdentity {
  /// Unique in the recording, unlike the OS's id. 0 while the thread log has no thread.
  std::uint32_t serial = 0;
  std::uint32_t id = 0;
  /// The name came from set_thread_name, so the OS has no better one.
  bool named = false;
  bool exited = false;
  std::uint8_t name_size = 0;
  char name_bytes[69] = {};

  std::string_view name() const noexcept { return {name_bytes, name_size}; }
};
static_assert(sizeof(ThreadIdentity) % sizeof(Word) == 0 &&
              sizeof(ThreadIdentity::name_bytes) >= limits::thread_name_bytes);

/// The ids of an async scope and of a thread_ended record hold the thread's serial above this.
inline constexpr int serial_shift = 32;

/// An entry of the table of open scopes, which Call::slot() indexes.
struct OpenScope {
  /// 0 if the slot is free, else a compact_tag; with rich_bit if the scope has a pending start.
  Word tag;
  Word begin;
};

/// What the end of a scope adds to its record.
struct ScopeResults {
  Arguments outputs{};
  /// Null if they are all 0.
  const model::Amounts* amounts = nullptr;

  bool empty() const noexcept { return outputs.empty() && amounts == nullptr; }
};

/// Written by one thread.
class LossCounter {
 public:
  void add(std::uint64_t count) noexcept { store_word(count_, count_ + count); }
  void clear() noexcept { count_ = 0; }
  std::uint64_t get() const noexcept { return load_word(count_); }

 private:
  Word count_ = 0;
};

/// Only the thread log's thread calls what is not const.
class ThreadLog {
 public:
  /// Deeper scopes take pending starts.
  static constexpr std::uint32_t table_size = 1U << depth_bits;

  struct Settings {
    std::size_t ring_bytes = 0;
    /// Scopes of this many ticks or more leave the fast path.
    std::uint64_t long_ticks = compact_duration_limit;
    /// Shorter scopes are not recorded.
    std::uint64_t least_ticks = 0;
    float compact_weight = 1;
  };

  ThreadLog(MemoryBudget& budget, const Settings& settings) noexcept;

  RECFN_DETAIL_INLINE bool is_bound_to(std::uint32_t thread_id) const noexcept {
    return thread_id == bound_id_;
  }
  RECFN_DETAIL_INLINE bool ready_for(const Call& call) const noexcept {
    return call.slot() < table_used_ && call.depth() < table_size;
  }
  /// Makes ready_for(call) true, unless it is beyond the table.
  bool prepare(const Call& call) noexcept { return ready_for(call) || grow_table(call); }

  /// Needs ready_for(call). Sets `opened` to the OpenScope. False, with nothing opened, if
  /// `read_clock(now)` gives false.
  template <class ReadClock>
  RECFN_DETAIL_INLINE bool open_compact(const Call& call, ReadClock read_clock,
                                        void*& opened) noexcept {
    OpenScope* open = table_ + call.slot();
    const Word tag = compact_tag(call.site_id(), call.depth());
    // Keeps the compiler from packing this store and the caller's into a slower vector one.
    RECFN_FORGET(open);
    opened = open;
    std::uint64_t now = 0;
    if (!read_clock(now)) return false;
    store_word(open->begin, now);
    store_word(open->tag, tag);
    return true;
  }

  /// One comparison turns away scopes that are too short, long or slow, and a clock that stepped
  /// back.
  RECFN_DETAIL_INLINE bool try_close_short(OpenScope& open, std::uint64_t now) noexcept {
    const std::uint64_t duration = now - open.begin;
    if (RECFN_DETAIL_UNLIKELY(duration - least_ticks_ >= short_range_)) return false;
    if (!log_.try_append_short(open.tag, duration, now)) return false;
    store_word(open.tag, 0);
    return true;
  }

  RECFN_DETAIL_INLINE bool try_close_compact(OpenScope& open, std::uint64_t now) noexcept {
    if (now - open.begin - least_ticks_ >= compact_range_ || !log_.has_room(2)) return false;
    log_.append_compact(open.tag, open.begin, now);
    store_word(open.tag, 0);
    return true;
  }

  void close_compact(OpenScope& open, const ScopeResults& results, Ending ending,
                     std::uint64_t now) noexcept;

  /// Copies a scope's or an async scope's start; null, and counted, without memory.
  PendingStart* write_pending(const Call& call, float weight, Arguments inputs) noexcept;
  /// The pending start of an async scope may be another thread log's.
  void close_pending(PendingStart& pending, const ScopeResults& results, Ending ending,
                     std::uint64_t now) noexcept;

  /// An instant or a counter.
  void write_point(const Call& call, Arguments inputs, std::uint64_t now) noexcept;
  void write_context_mark(EventType type, std::uint64_t context_id, std::uint64_t now) noexcept;

  /// Hands the thread log to the calling thread, unless it has it already.
  void bind_thread(std::uint32_t thread_id, std::atomic<std::uint32_t>& serials) noexcept;
  /// Takes the calling thread's present name.
  void describe_thread(bool exited) noexcept;

  /// In a forked child. `thread_id` is the thread log's thread there, or 0 if that stayed behind.
  void restart(std::uint32_t thread_id) noexcept;

  /// In a forked child: the same thread goes on under a new id.
  void change_thread_id(std::uint32_t thread_id) noexcept;

  ThreadIdentity identity() const noexcept;

  /// Fills in all but `cut` and the log's records, and says whether the thread log kept one thread
  /// meanwhile. `settled` must be filled in before.
  bool copy_state(Word version, ThreadLogCopy& out) const noexcept;
  Word version() const noexcept { return load_word(version_); }
  /// Appends a rich record for each open scope. False without memory.
  bool copy_open_scopes(PageBuffer& out) const noexcept;
  const PendingStartPool& pending_starts() const noexcept { return pending_starts_; }
  const EventLog& log() const noexcept { return log_; }

  /// The next in the recording's list of all thread logs.
  ThreadLog* next = nullptr;

 private:
  bool is_too_short(std::uint64_t begin, std::uint64_t now) const noexcept {
    return least_ticks_ != 0 && ticks_between(begin, now) < static_cast<std::int64_t>(least_ticks_);
  }
  std::uint32_t open_depth() const noexcept;
  bool grow_table(const Call& call) noexcept;
  Word* reserve(std::size_t words, std::uint32_t depth_of_scope = UINT32_MAX) noexcept;
  void write_start(RecordWriter& out, EventHeader header, const Call& call,
                   Arguments inputs) noexcept;
  void write_ended(const Word* start, std::uint64_t end, Ending ending,
                   const ScopeResults& results) noexcept;
  void lose_scope() noexcept;
  void end_thread() noexcept;
  void set_identity(const ThreadIdentity& identity) noexcept;

  // What the fast path touches comes first.
  std::uint32_t bound_id_ = 0;
  std::uint32_t table_used_ = 0;  // 0 or a power of two. Later entries are not yet initialised.
  std::uint64_t least_ticks_;
  // By how many ticks a scope on the fast path may be longer than that, in each form of record.
  std::uint64_t short_range_;
  std::uint64_t compact_range_;
  EventLog log_;

  float compact_weight_;
  std::uint32_t async_count_ = 0;
  // Once the log is full: scopes above this depth were open then, and are still kept.
  std::uint32_t keep_depth_ = 0;
  std::uint64_t thread_began_at_ = 0;
  PendingStartPool pending_starts_;
  Word first_loss_at_ = 0;  // In the log.
  LossCounter lost_scopes_;
  LossCounter lost_events_;
  LossCounter lost_arguments_;

  // Odd while the thread log changes hands or its thread changes name.
  Word version_ = 0;
  Word identity_[sizeof(ThreadIdentity) / sizeof(Word)] = {};
  std::uint32_t serial_ = 0;

  alignas(16) OpenScope table_[table_size];
};

}  // namespace timeline
RECFN_NAMESPACE_END
