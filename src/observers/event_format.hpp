// How recorded events lie in memory: as pairs of 64-bit words, in one of two forms.
//
//   compact   [duration:32 | 0 | depth:14 | site:17] [begin]      a plain scope that has ended
//   rich      EventHeader, the dynamic name, the inputs, the outputs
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

RECFN_NAMESPACE_BEGIN
namespace recording {

using Word = std::uint64_t;

// Words that a reader may copy while they are being replaced. A reader whose load_word sees a new
// word also sees whatever the writer did before its store_word to say that the old ones are void.
RECFN_DETAIL_INLINE void store_word(Word& word, Word value) noexcept {
  __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}
RECFN_DETAIL_INLINE Word load_word(const Word& word) noexcept {
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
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

struct EventHeader {
  Word head = 0;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Of an async scope, a context or a thread; for a counter, the bits of its value.
  std::uint64_t id = 0;
  std::uint32_t site = 0;
  float weight = 1;
  /// Call::depth() at the start.
  std::uint16_t depth = 0;
  std::uint8_t name_size = 0;
  std::uint8_t input_count = 0;
  std::uint8_t output_count = 0;
  bool unfinished = false;
  std::uint16_t slot = 0;

  EventType type() const noexcept { return static_cast<EventType>(head & 0xFF); }
};

inline constexpr std::size_t header_words = sizeof(EventHeader) / sizeof(Word);
static_assert(header_words == 6 && limits::dynamic_name_bytes <= 255);

/// For the inputs of one event, and again for its outputs.
inline constexpr std::size_t argument_words = 3584 / sizeof(Word);
inline constexpr std::size_t argument_value_bytes = 2048;
inline constexpr std::size_t max_start_words =
    header_words + words_for(limits::dynamic_name_bytes) + argument_words;
inline constexpr std::size_t max_record_words = max_start_words + argument_words;

/// Writes words one after another. Without a place, it only counts them.
class WordWriter {
 public:
  explicit WordWriter(Word* place = nullptr) noexcept : place_(place) {}

  void word(Word value) noexcept {
    if (place_ != nullptr) store_word(place_[size_], value);
    ++size_;
  }

  void bytes(const void* data, std::size_t size) noexcept {
    const char* next = static_cast<const char*>(data);
    for (; size >= sizeof(Word); size -= sizeof(Word), next += sizeof(Word)) {
      Word value;
      std::memcpy(&value, next, sizeof value);
      word(value);
    }
    if (size == 0) return;
    Word rest = 0;
    std::memcpy(&rest, next, size);
    word(rest);
  }

  std::size_t size() const noexcept { return size_; }

 private:
  Word* place_;
  std::size_t size_ = 0;
};

struct ArgumentsWritten {
  std::uint8_t count = 0;
  /// Cut short or left out.
  std::uint8_t harmed = 0;
};

/// Each is [size:32 | key size:24 | type:8], the key, the value. Writes argument_words at most.
inline ArgumentsWritten write_arguments(Arguments arguments, WordWriter& out) noexcept {
  ArgumentsWritten written;
  const std::size_t limit = out.size() + argument_words;
  for (const Argument& argument : arguments) {
    const Value& value = argument.value;
    const std::size_t before_value = out.size() + 1 + words_for(argument.key.size());
    if (before_value >= limit) {
      ++written.harmed;
      continue;
    }
    const std::size_t room = std::min((limit - before_value) * sizeof(Word), argument_value_bytes);
    const std::string_view text = value.as_string().substr(0, room);
    const IntList list = value.as_list();
    const std::size_t items = std::min(list.size(), room / sizeof(Word));
    if (text.size() < value.as_string().size() || items < list.size()) ++written.harmed;

    out.word(Word{text.size() + items} << 32 | Word{argument.key.size()} << 8 |
             static_cast<Word>(value.type()));
    out.bytes(argument.key.data(), argument.key.size());
    if (value.type() == ValueType::string) {
      out.bytes(text.data(), text.size());
    } else if (value.type() == ValueType::list) {
      for (std::size_t i = 0; i < items; ++i) out.word(static_cast<Word>(list[i]));
    } else if (value.type() == ValueType::floating) {
      out.word(__builtin_bit_cast(Word, value.as_double()));
    } else {
      out.word(value.as_uint());
    }
    ++written.count;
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
      return {key, __builtin_bit_cast(double, *value)};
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

  const Word* record;
};

/// Ticks from `from` to `to`; negative if the clock stepped back.
constexpr std::int64_t ticks_between(std::uint64_t from, std::uint64_t to) noexcept {
  return static_cast<std::int64_t>(to - from);
}

}  // namespace recording
RECFN_NAMESPACE_END
