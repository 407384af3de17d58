// How recorded events lie in memory: as 64-bit words, in one of three forms.
//
//   compact   [duration:32 | 000 | 10 | depth:10 | site:17] [begin]    a plain scope that has ended
//   short     [end:18 | duration:17 | 00 | depth:10 | site:17]         the same, in half the room
//   rich      EventHeader, the dynamic name, the inputs, the outputs, and then the amounts
//
// A short record counts its end from that of the latest compact one, which is in the same block of
// the log. So a ring may lose any of its blocks. Nothing here allocates.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/limits.hpp>
#include <recfn/site.hpp>
#include <recfn/value.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/atomic_access.hpp"
#include "model/measures.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

using Word = std::uint64_t;

// Words that a reader may copy while they are being replaced. A reader whose load_word sees a new
// word also sees whatever the writer did before its store_word to say that the old ones are void.
RECFN_DETAIL_INLINE void store_word(Word& word, Word value) noexcept {
  base::store<base::release>(word, value);
}
RECFN_DETAIL_INLINE Word load_word(const Word& word) noexcept {
  return base::load<base::acquire>(word);
}

constexpr std::size_t words_for(std::size_t bytes) noexcept { return (bytes + 7) / 8; }

inline constexpr int site_bits = 17;
inline constexpr int depth_bits = 10;
inline constexpr Word rich_bit = Word{1} << (site_bits + depth_bits);
inline constexpr Word compact_bit = rich_bit << 1;
inline constexpr std::uint64_t compact_duration_limit = std::uint64_t{1} << 32;
inline constexpr int short_duration_shift = 29;
inline constexpr int short_end_shift = 46;
inline constexpr std::uint64_t short_duration_limit = Word{1}
                                                      << (short_end_shift - short_duration_shift);
inline constexpr std::uint64_t short_end_limit = Word{1} << (64 - short_end_shift);
static_assert(limits::sites <= std::size_t{1} << site_bits);

/// Never 0, as no site is.
constexpr std::uint32_t compact_tag(std::uint32_t site, std::uint32_t depth) noexcept {
  return site | depth << site_bits;
}

constexpr std::uint32_t depth_of(Word tag) noexcept {
  return static_cast<std::uint32_t>((tag & (rich_bit - 1)) >> site_bits);
}

enum class EventType : std::uint8_t {
  padding,  ///< Has only its first word.
  scope,
  async,
  instant,
  counter,
  context_captured,
  context_entered,
  context_left,
  thread_ended,  ///< The events since the last such record belong to the thread that this names.
};

constexpr Word rich_head(EventType type, std::size_t words) noexcept {
  return Word{words} << 32 | rich_bit | static_cast<Word>(type);
}

constexpr EventType type_of(Word head) noexcept { return static_cast<EventType>(head & 0xFF); }

constexpr std::size_t record_words(Word head) noexcept {
  if ((head & rich_bit) != 0) return static_cast<std::size_t>(head >> 32);
  return (head & compact_bit) != 0 ? 2 : 1;
}

/// What the short records after this one count their ends from, given the same for those before.
constexpr std::uint64_t time_base_after(const Word* record, std::uint64_t before) noexcept {
  return (record[0] & compact_bit) != 0 ? record[1] + (record[0] >> 32) : before;
}

enum class Ending : std::uint8_t { usual, exception, unfinished };

struct EventHeader {
  Word head = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Of an async scope, a context or a thread; for a counter, the bits of its value; for a
  /// synchronous scope, 1 if its record has amounts.
  std::uint64_t id = 0;
  std::uint32_t site = 0;
  float weight = 1;
  /// Call::depth() at the start.
  std::uint16_t depth = 0;
  std::uint8_t name_size = 0;
  std::uint8_t input_count = 0;
  std::uint8_t output_count = 0;
  Ending ending = Ending::usual;
  std::uint16_t slot = 0;

  EventType type() const noexcept { return type_of(head); }
  bool unfinished() const noexcept { return ending == Ending::unfinished; }
};

inline constexpr std::size_t header_words = sizeof(EventHeader) / sizeof(Word);
inline constexpr std::size_t begin_word = offsetof(EventHeader, begin) / sizeof(Word);
inline constexpr std::size_t end_word = offsetof(EventHeader, end) / sizeof(Word);
inline constexpr std::size_t id_word = offsetof(EventHeader, id) / sizeof(Word);
inline constexpr std::size_t site_word = offsetof(EventHeader, site) / sizeof(Word);
inline constexpr std::size_t last_word = offsetof(EventHeader, depth) / sizeof(Word);
static_assert(header_words == 6 && limits::dynamic_name_bytes <= 255);

// For a rich record, without the cost of making an Event.
constexpr std::uint16_t depth_in(const Word* record) noexcept {
  return static_cast<std::uint16_t>(record[last_word]);
}
constexpr std::size_t slot_in(const Word* record) noexcept { return record[last_word] >> 48; }

/// For the inputs of one event, and again for its outputs.
inline constexpr std::size_t argument_words = 3584 / sizeof(Word);
inline constexpr std::size_t argument_value_bytes = 2048;
inline constexpr std::size_t max_start_words =
    header_words + words_for(limits::dynamic_name_bytes) + argument_words;
/// The optional measures but the first, which the duration gives.
inline constexpr std::size_t amount_words = model::measure_count - 1;
inline constexpr std::size_t max_record_words = max_start_words + argument_words + amount_words;

/// Reads one, and steps past it: [size:32 | key size:24 | type:8], the key, the value. The views
/// point into the record.
inline Argument read_argument(const Word*& next) noexcept {
  const Word head = *next++;
  const auto size = static_cast<std::size_t>(head >> 32);
  const std::string_view key(reinterpret_cast<const char*>(next), (head >> 8) & 0xFFFFFF);
  const Word* value = next + words_for(key.size());
  next = value + 1;
  switch (static_cast<ValueType>(head & 0xFF)) {
    case ValueType::boolean:
      return {key, *value != 0};
    case ValueType::integer:
      return {key, static_cast<std::int64_t>(*value)};
    case ValueType::unsigned_integer:
      return {key, *value};
    case ValueType::floating:
      return {key, RECFN_DETAIL_BIT_CAST(double, *value)};
    case ValueType::string:
      next = value + words_for(size);
      return {key, std::string_view(reinterpret_cast<const char*>(value), size)};
    case ValueType::list:
      break;
  }
  next = value + size;
  return {key, IntList(reinterpret_cast<const std::int64_t*>(value), size)};
}

/// Fills in a default header, in place: to copy one that was just written would stall. `weight` is
/// that of all plain scopes of the recording.
RECFN_DETAIL_INLINE void expand_tag(EventHeader& header, Word tag, std::uint64_t begin,
                                    std::uint64_t end, float weight) noexcept {
  header.head = rich_head(EventType::scope, header_words);
  header.begin = begin;
  header.end = end;
  header.site = static_cast<std::uint32_t>(tag) & ((1U << site_bits) - 1);
  header.depth = static_cast<std::uint16_t>(depth_of(tag));
  header.weight = weight;
}

/// A record of any form, as readers see it. Without `time_base`, only the duration of a short one
/// is right, and not its times.
struct Event : EventHeader {
  explicit Event(const Word* words, float compact_weight = 1, std::uint64_t time_base = 0) noexcept
      : record(words) {
    EventHeader& header = *this;
    head = words[0];
    if ((head & (rich_bit | compact_bit)) == 0) {
      const std::uint64_t ended = time_base + (head >> short_end_shift);
      const std::uint64_t duration = (head >> short_duration_shift) % short_duration_limit;
      expand_tag(header, head, ended - duration, ended, compact_weight);
    } else if ((head & compact_bit) != 0) {
      expand_tag(header, head, words[1], words[1] + (head >> 32), compact_weight);
    } else if (type() != EventType::padding) {
      std::memcpy(static_cast<void*>(&header), words, sizeof header);
    }
  }

  /// Empty unless the record holds one.
  std::string_view dynamic_name() const noexcept {
    if (name_size == 0) return {};
    return {reinterpret_cast<const char*>(record + header_words), name_size};
  }

  std::string_view name() const noexcept {
    return name_size != 0 ? dynamic_name() : site_info(site).name;
  }

  /// For read_argument, if there are any: the inputs, and then the outputs.
  const Word* arguments() const noexcept { return record + header_words + words_for(name_size); }

  bool has_amounts() const noexcept { return type() == EventType::scope && id != 0; }
  /// Of a synchronous scope that has ended and took this long.
  model::Amounts amounts(std::uint64_t wall_time) const noexcept {
    model::Amounts all;
    if (has_amounts())
      std::copy_n(record + record_words(head) - amount_words, amount_words, all.begin() + 1);
    all.wall_time() = wall_time;
    all.limit_waits();
    return all;
  }

  const Word* record;
  /// Set by ThreadLogCopy.
  bool children_lost = false;
};

/// Ticks from `from` to `to`; negative if the clock stepped back.
constexpr std::int64_t ticks_between(std::uint64_t from, std::uint64_t to) noexcept {
  return static_cast<std::int64_t>(to - from);
}

}  // namespace timeline
RECFN_NAMESPACE_END
