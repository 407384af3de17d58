// How recorded events lie in memory: as pairs of 64-bit words, in one of two forms.
//
//   compact   [duration:32 | 0 | depth:14 | site:17] [begin]      a plain scope that has ended
//   rich      EventHeader, the dynamic name, the inputs, the outputs, and at its very end the
//   amounts
//
// Each record is whole in itself, so a ring may lose any prefix of them. Nothing here allocates.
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

inline constexpr Word rich_bit = Word{1} << 31;
inline constexpr int site_bits = 17;
inline constexpr std::uint64_t compact_duration_limit = std::uint64_t{1} << 32;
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

constexpr std::size_t record_words(Word head) noexcept {
  return (head & rich_bit) != 0 ? static_cast<std::size_t>(head >> 32) : 2;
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

  EventType type() const noexcept { return static_cast<EventType>(head & 0xFF); }
  bool unfinished() const noexcept { return ending == Ending::unfinished; }
};

inline constexpr std::size_t header_words = sizeof(EventHeader) / sizeof(Word);
inline constexpr std::size_t begin_word = offsetof(EventHeader, begin) / sizeof(Word);
static_assert(header_words == 6 && limits::dynamic_name_bytes <= 255);

/// For the inputs of one event, and again for its outputs.
inline constexpr std::size_t argument_words = 3584 / sizeof(Word);
inline constexpr std::size_t argument_value_bytes = 2048;
inline constexpr std::size_t max_start_words =
    header_words + words_for(limits::dynamic_name_bytes) + argument_words;
/// The optional measures but the first, which the duration gives.
inline constexpr std::size_t amount_words = model::measure_count - 1;
inline constexpr std::size_t max_record_words = max_start_words + argument_words + amount_words;

/// Writes words one after another.
class WordWriter {
 public:
  explicit WordWriter(Word* place) noexcept : place_(place) {}

  void word(Word value) noexcept { store_word(place_[size_++], value); }

  void words(const Word* from, std::size_t count) noexcept {
    for (std::size_t i = 0; i < count; ++i) word(from[i]);
  }

  void bytes(const void* data, std::size_t size) noexcept {
    const auto* next = static_cast<const unsigned char*>(data);
    for (; size >= sizeof(Word); size -= sizeof(Word), next += sizeof(Word)) word(read<Word>(next));
    if (size == 0) return;
    // Reads that overlap cost far less than a call to memcpy, or a loop.
    if (size >= 4) {
      word(read<std::uint32_t>(next) | read<std::uint32_t>(next + size - 4) << 8 * (size - 4));
    } else {
      word(next[0] | Word{next[size / 2]} << 8 * (size / 2) |
           Word{next[size - 1]} << 8 * (size - 1));
    }
  }

  /// Field by field, since a wide read of fields that were just written one by one would stall.
  RECFN_DETAIL_INLINE void header(const EventHeader& header) noexcept {
    word(header.head);
    word(header.begin);
    word(header.end);
    word(header.id);
    word(header.site | Word{RECFN_DETAIL_BIT_CAST(std::uint32_t, header.weight)} << 32);
    word(header.depth | Word{header.name_size} << 16 | Word{header.input_count} << 24 |
         Word{header.output_count} << 32 | static_cast<Word>(header.ending) << 40 |
         Word{header.slot} << 48);
  }

  std::size_t size() const noexcept { return size_; }

 private:
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

  template <class Unsigned>
  static Word read(const unsigned char* bytes) noexcept {
    Unsigned value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  Word* place_;
  std::size_t size_ = 0;
};

/// Stands in for a WordWriter, to learn how much room that will need.
class WordCounter {
 public:
  void word(Word) noexcept { ++size_; }
  void bytes(const void*, std::size_t size) noexcept { size_ += words_for(size); }
  std::size_t size() const noexcept { return size_; }

 private:
  std::size_t size_ = 0;
};

struct ArgumentsWritten {
  std::uint8_t count = 0;
  /// Cut short or left out.
  std::uint8_t truncated = 0;
};

/// Each is [size:32 | key size:24 | type:8], the key, the value. Writes argument_words at most.
template <class Writer>
RECFN_DETAIL_INLINE ArgumentsWritten write_arguments(Arguments arguments, Writer& out) noexcept {
  ArgumentsWritten written;
  const std::size_t limit = out.size() + argument_words;
  for (const Argument& argument : arguments) {
    const Value& value = argument.value;
    const std::size_t before_value = out.size() + 1 + words_for(argument.key.size());
    if (before_value >= limit) {
      ++written.truncated;
      continue;
    }
    ++written.count;
    const Word head = Word{argument.key.size()} << 8 | static_cast<Word>(value.type());
    if (value.type() <= ValueType::floating) {
      out.word(head);
      out.bytes(argument.key.data(), argument.key.size());
      out.word(value.type() == ValueType::floating ? RECFN_DETAIL_BIT_CAST(Word, value.as_double())
                                                   : value.as_uint());
      continue;
    }
    const std::size_t room = std::min((limit - before_value) * sizeof(Word), argument_value_bytes);
    const std::string_view text = value.as_string().substr(0, room);
    const IntList list = value.as_list();
    const std::size_t items = std::min(list.size(), room / sizeof(Word));
    if (text.size() < value.as_string().size() || items < list.size()) ++written.truncated;

    out.word(Word{text.size() + items} << 32 | head);
    out.bytes(argument.key.data(), argument.key.size());
    out.bytes(text.data(), text.size());
    for (std::size_t i = 0; i < items; ++i) out.word(static_cast<Word>(list[i]));
  }
  return written;
}

/// Reads what write_arguments wrote, and steps past it. The views point into the record.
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

/// `weight` is that of all compact scopes of the recording.
inline EventHeader expand_compact(Word first, Word begin, float weight) noexcept {
  EventHeader header{rich_head(EventType::scope, header_words), begin, begin + (first >> 32)};
  header.site = static_cast<std::uint32_t>(first) & ((1U << site_bits) - 1);
  header.depth = static_cast<std::uint16_t>(depth_of(first));
  header.weight = weight;
  return header;
}

/// A record of either form, as readers see it.
struct Event : EventHeader {
  explicit Event(const Word* words, float compact_weight = 1) noexcept : record(words) {
    EventHeader& header = *this;
    head = words[0];
    if ((head & rich_bit) == 0) {
      header = expand_compact(words[0], words[1], compact_weight);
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
