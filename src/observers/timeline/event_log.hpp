// The records of one thread, in the order they were written: a profiler's chain of chunks, or a
// flight recorder's ring. Appending is the same code for both. One thread writes; any may read.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "observers/timeline/chunks.hpp"
#include "observers/timeline/event_format.hpp"
#include "observers/timeline/page_buffer.hpp"
#include "observers/timeline/ring.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

inline constexpr std::uint64_t all_words = UINT64_MAX;

/// A stretch of a log that no longer changes: chunks as they lie, or a copy of a ring.
struct LogView {
  Chunk* chunks = nullptr;
  PageBuffer ring{};
  std::uint64_t ring_origin = 0;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  /// For the short records from `first` on.
  std::uint64_t time_base = 0;

  /// Of a ring, keeps only the whole records among the latest words.
  void keep_latest(std::uint64_t words) noexcept {
    while (chunks == nullptr && end - first > words) {
      const Word* record = ring.data() + (first - ring_origin);
      time_base = time_base_after(record, time_base);
      first += record_words(*record);
    }
  }

  /// Calls `visit(event, position after it)`.
  template <class Visit>
  void for_each_event(float compact_weight, Visit visit) const {
    std::uint64_t position = first;
    std::uint64_t base = time_base;
    const auto walk = [&](const Word* record, std::uint64_t stop) {
      while (position < stop) {
        const std::size_t words = record_words(*record);
        position += words;
        Event event(record, compact_weight, base);
        visit(event, position);
        base = time_base_after(record, base);
        record += words;
      }
    };
    if (position >= end) return;
    if (chunks == nullptr) return walk(ring.data() + (first - ring_origin), end);
    for (Chunk* chunk = chunks;; chunk = chunk->next) {
      walk(chunk->words(), std::min(end, position + chunk->capacity()));
      if (position >= end) return;
    }
  }
};

class EventLog {
 public:
  /// `ring_bytes` is 0 for a chain of chunks.
  EventLog(MemoryBudget& budget, std::size_t ring_bytes) noexcept
      : budget_(&budget), ring_bytes_(ring_bytes) {}
  EventLog(const EventLog&) = delete;
  EventLog& operator=(const EventLog&) = delete;
  ~EventLog() { clear(); }

  /// For a duration below short_duration_limit. False if the scope needs a compact record.
  RECFN_DETAIL_INLINE bool try_append_short(Word tag, std::uint64_t duration,
                                            std::uint64_t end) noexcept {
    const std::uint64_t position = position_;
    const std::uint64_t since_base = end - time_base_;
    if (RECFN_DETAIL_UNLIKELY(position >= short_records_end_)) return false;
    if (RECFN_DETAIL_UNLIKELY(since_base >= short_end_limit)) return false;
    store_word(*at(position),
               since_base << short_end_shift | duration << short_duration_shift | tag);
    store_word(position_, position + 1);
    return true;
  }

  /// Needs room for two words.
  RECFN_DETAIL_INLINE void append_compact(Word tag, std::uint64_t begin,
                                          std::uint64_t end) noexcept {
    store_word(next()[0], (end - begin) << 32 | compact_bit | tag);
    store_word(next()[1], begin);
    publish(2);
    time_base_ = end;
    short_records_end_ = block_end_;
  }

  /// Where the next record goes, and whether the present block has so many words for it.
  Word* next() const noexcept { return at(position_); }
  bool has_room(std::size_t words) const noexcept { return block_end_ - position_ >= words; }

  /// Begins a block with room for so many words. False once the log is full, which it then stays.
  bool advance(std::size_t words) noexcept;

  /// Room beyond the budget, in a full log, for the few records that give the others their meaning.
  /// Null unless `spare` more words are left after these.
  Word* reserve_overdraft(std::size_t words, std::size_t spare) noexcept;

  /// Shows readers so many words from next() on.
  void publish(std::size_t words) noexcept {
    store_word(position_, position_ + words);
    if (full_) block_end_ = position_;
  }

  bool full() const noexcept { return full_; }
  /// Pairs with the store_word of each append.
  std::uint64_t published() const noexcept { return load_word(position_); }

  /// What is left of the records before `end`, a published position; of a ring, only the blocks
  /// that hold its latest `most_words`. False without memory.
  bool view(std::uint64_t end, std::uint64_t most_words, LogView& out) const noexcept;
  /// How many words a ring holds now.
  std::uint64_t words_in_ring() const noexcept {
    return std::min<std::uint64_t>(published(), ring_bytes_ / sizeof(Word));
  }

  /// Only while nobody else reads or writes.
  void clear() noexcept;

 private:
  RECFN_DETAIL_INLINE Word* at(std::uint64_t position) const noexcept {
    return reinterpret_cast<Word*>(base_ + position * sizeof(Word));
  }

  Word* next_ring_block() noexcept;
  Word* next_chunk(std::size_t words) noexcept;
  Word* link(Chunk* chunk) noexcept;
  void enter(Word* block, std::size_t words) noexcept;

  std::uint64_t position_ = 0;
  std::uint64_t short_records_end_ = 0;  // As block_end_, once the block has a compact record.
  std::uint64_t time_base_ = 0;
  std::uintptr_t base_ = 0;  // Where position 0 would be if the present block reached back to it.
  std::uint64_t block_end_ = 0;

  MemoryBudget* budget_;
  std::size_t ring_bytes_;
  Ring ring_;
  Chunk* first_chunk_ = nullptr;
  Chunk* last_chunk_ = nullptr;
  Chunk* overdraft_ = nullptr;
  std::uint64_t overdraft_end_ = 0;
  bool full_ = false;
};

}  // namespace timeline
RECFN_NAMESPACE_END
