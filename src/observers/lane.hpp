// All that a recording keeps for one Call::thread_index(): the scopes that are open, and the log of
// events that are over. Threads that hold the index one after another share the lane, so a short
// thread costs no more than its records.
#pragma once

#include <recfn/call.hpp>
#include <recfn/detail/config.hpp>
#include <recfn/limits.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "observers/event_format.hpp"
#include "observers/event_log.hpp"
#include "observers/notes.hpp"
#include "platform/clock.hpp"

RECFN_NAMESPACE_BEGIN
namespace recording {

struct LaneCopy;

struct ThreadIdentity {
  /// Unique in the recording, unlike the OS's id. 0 while the lane has no thread.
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
  /// 0 if the slot is free, else a compact_tag; with rich_bit if the scope has a note.
  Word tag;
  Word begin;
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

/// Only the lane's thread calls what is not const.
class Lane {
 public:
  /// Deeper scopes take notes.
  static constexpr std::uint32_t table_size = 1024;

  struct Settings {
    std::size_t ring_bytes = 0;
    /// Scopes of this many ticks or more leave the fast path.
    std::uint64_t long_ticks = compact_duration_limit;
    float compact_weight = 1;
  };

  Lane(MemoryBudget& budget, const Settings& settings) noexcept;

  RECFN_DETAIL_INLINE bool greeted(std::uint32_t thread_id) const noexcept {
    return thread_id == greeted_id_;
  }
  RECFN_DETAIL_INLINE bool ready_for(const Call& call) const noexcept {
    return (call.slot() | call.depth()) < table_used_;
  }
  /// Makes ready_for(call) true, unless it is beyond the table.
  bool prepare(const Call& call) noexcept;

  /// Needs ready_for(call). Sets `opened` to the OpenScope.
  template <bool IsCounter>
  RECFN_DETAIL_INLINE void open_compact(const Call& call, const platform::Clock& clock,
                                        void*& opened) noexcept {
    OpenScope* open = table_ + call.slot();
    const Word tag = compact_tag(call.site_id(), call.depth());
    // Keeps the compiler from packing this store and the caller's into a slower vector one.
    asm volatile("" : "+r"(open) : : "memory");
    opened = open;
    store_word(open->begin, clock.ticks<IsCounter>());
    store_word(open->tag, tag);
  }

  /// One comparison turns away long scopes, slow ones, and a clock that stepped back.
  RECFN_DETAIL_INLINE bool try_close_compact(OpenScope& open, std::uint64_t now) noexcept {
    const std::uint64_t begin = open.begin;
    const std::uint64_t duration = now - begin;
    if (RECFN_DETAIL_UNLIKELY(duration >= long_ticks_)) return false;
    if (!log_.try_append(duration << 32 | open.tag, begin)) return false;
    store_word(open.tag, 0);
    return true;
  }

  void close_compact(OpenScope& open, Arguments outputs, std::uint64_t now) noexcept;

  /// Copies a scope's or an async scope's start; null, and counted, without memory.
  Note* write_note(const Call& call, Arguments inputs) noexcept;
  void open_note(Note& note, std::uint64_t now) noexcept;
  /// The note of an async scope may be another lane's.
  void close_note(Note& note, Arguments outputs, std::uint64_t now) noexcept;

  /// An instant or a counter.
  void write_point(const Call& call, Arguments inputs, std::uint64_t now) noexcept;
  void write_context_mark(EventType type, std::uint64_t context_id, std::uint64_t now) noexcept;

  /// Hands the lane to the calling thread, unless it has it already.
  void greet(std::uint32_t thread_id, std::atomic<std::uint32_t>& serials) noexcept;
  /// Takes the calling thread's present name.
  void describe_thread(bool exited) noexcept;

  /// In a forked child. `thread_id` is the lane's thread there, or 0 if that stayed behind.
  void restart(std::uint32_t thread_id) noexcept;

  ThreadIdentity identity() const noexcept;

  /// Fills in all but `cut` and the log's records, and says whether the lane kept one thread
  /// meanwhile. `settled` must be filled in before.
  bool copy_state(Word version, LaneCopy& out) const noexcept;
  Word version() const noexcept { return load_word(version_); }
  /// Appends a rich record for each open scope. False without memory.
  bool copy_open_scopes(PageBuffer& out) const noexcept;
  const NotePool& notes() const noexcept { return notes_; }
  const EventLog& log() const noexcept { return log_; }

  /// The next in the recording's list of all lanes.
  Lane* next = nullptr;

 private:
  std::uint32_t open_depth() const noexcept;
  Word* reserve(std::size_t words) noexcept;
  Word* reserve_scope(std::size_t words, std::uint32_t depth) noexcept;
  void write_ended(EventHeader header, const Word* start, std::size_t start_words,
                   Arguments outputs) noexcept;
  void end_thread() noexcept;
  void set_identity(const ThreadIdentity& identity) noexcept;

  // What the fast path touches comes first.
  std::uint32_t greeted_id_ = 0;
  std::uint32_t table_used_ = 0;  // 0 or a power of two. Later entries are not yet initialised.
  std::uint64_t long_ticks_;
  EventLog log_;

  float compact_weight_;
  std::uint32_t async_count_ = 0;
  // Once the log is full: scopes above this depth were open then, and are still kept.
  std::uint32_t keep_depth_ = 0;
  std::uint64_t thread_began_at_ = 0;
  NotePool notes_;
  LossCounter lost_scopes_;
  LossCounter lost_events_;
  LossCounter lost_arguments_;

  // Odd while the lane changes hands or its thread changes name.
  Word version_ = 0;
  Word identity_[sizeof(ThreadIdentity) / sizeof(Word)] = {};
  std::uint32_t serial_ = 0;

  alignas(16) OpenScope table_[table_size];
};

}  // namespace recording
RECFN_NAMESPACE_END
