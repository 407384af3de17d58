// Writes a rich record, part by part, in the form that event_format.hpp gives it.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/value.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "observers/timeline/event_format.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

/// The most words that RecordWriter::arguments() writes. It is exact unless one is left out.
RECFN_DETAIL_INLINE std::size_t room_for(Arguments arguments) noexcept {
  std::size_t words = 0;
  for (const auto& [key, value] : arguments) {
    words += 1 + words_for(key.size());
    words += RECFN_DETAIL_LIKELY(value.type() <= ValueType::floating)
                 ? 1
                 : std::min(words_for(value.as_string().size()) + value.as_list().size(),
                            words_for(argument_value_bytes));
  }
  return std::min(words, argument_words);
}

class RecordWriter {
 public:
  /// Leaves room for a header, which comes last because it holds the size.
  explicit RecordWriter(Word* record) noexcept : record_(record), next_(record + header_words) {}

  std::size_t size() const noexcept { return static_cast<std::size_t>(next_ - record_); }

  /// Begins with a copy of a whole record, two words at a time.
  RECFN_DETAIL_INLINE void copy(const Word* from, std::size_t size) noexcept {
    store_word(record_[0], from[0]);
    for (std::size_t i = size % 2; i != size; i += 2) {
      store_word(record_[i], from[i]);
      store_word(record_[i + 1], from[i + 1]);
    }
    next_ = record_ + size;
  }

  /// Of a synchronous scope, and after all else.
  void amounts(const model::Amounts& amounts) noexcept {
    store_word(record_[id_word], 1);
    std::for_each(amounts.begin() + 1, amounts.end(), [this](Word amount) { word(amount); });
  }

  RECFN_DETAIL_INLINE void text(std::string_view text) noexcept {
    const auto* from = reinterpret_cast<const unsigned char*>(text.data());
    std::size_t size = text.size();
    for (; size >= sizeof(Word); size -= sizeof(Word), from += sizeof(Word)) word(read<Word>(from));
    // Reads that overlap cost far less than a call to memcpy, or a loop.
    if (size >= 4) {
      word(read<std::uint32_t>(from) | read<std::uint32_t>(from + size - 4) << 8 * (size - 4));
    } else if (size != 0) {
      word(from[0] | Word{from[size / 2]} << 8 * (size / 2) |
           Word{from[size - 1]} << 8 * (size - 1));
    }
  }

  /// Gives how many it wrote. Calls `on_cut` for each that it cuts short or leaves out.
  template <class OnCut>
  RECFN_DETAIL_INLINE std::uint8_t arguments(Arguments arguments, OnCut on_cut) noexcept {
    std::size_t count = arguments.size();
    const Word* first = next_;
    for (const auto& [key, value] : arguments) {
      const std::ptrdiff_t room =
          std::ptrdiff_t(argument_words - 1 - words_for(key.size())) - (next_ - first);
      if (RECFN_DETAIL_UNLIKELY(room <= 0)) {
        --count;
        on_cut();
      } else if (RECFN_DETAIL_LIKELY(value.type() <= ValueType::floating)) {
        key_of(key, value, 0);
        word(value.abi().bits);
      } else if (!string_or_list(key, value, static_cast<std::size_t>(room))) {
        on_cut();
      }
    }
    return static_cast<std::uint8_t>(count);
  }

  /// Field by field, since a wide read of fields that were just written one by one would stall.
  RECFN_DETAIL_INLINE void header(const EventHeader& header) const noexcept {
    store_word(record_[0], rich_head(header.type(), size()));
    store_word(record_[begin_word], header.begin);
    store_word(record_[end_word], header.end);
    store_word(record_[id_word], header.id);
    store_word(record_[site_word],
               header.site | Word{RECFN_DETAIL_BIT_CAST(std::uint32_t, header.weight)} << 32);
    store_word(record_[last_word],
               header.depth | Word{header.name_size} << 16 | Word{header.input_count} << 24 |
                   Word{header.output_count} << 32 | static_cast<Word>(header.ending) << 40 |
                   Word{header.slot} << 48);
  }

  /// Amends the header of a record that was copied from `start`, and has perhaps grown since.
  RECFN_DETAIL_INLINE void end_scope(const Word* start, std::uint64_t end, Ending ending,
                                     std::uint8_t outputs) const noexcept {
    store_word(record_[0], rich_head(type_of(start[0]), size()));
    store_word(record_[end_word], end);
    store_word(record_[last_word], (start[last_word] & ~(Word{0xFFFF} << 32)) |
                                       Word{outputs} << 32 | static_cast<Word>(ending) << 40);
  }

 private:
  static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

  template <class Unsigned>
  static Word read(const unsigned char* bytes) noexcept {
    Unsigned value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }

  void word(Word value) noexcept { store_word(*next_++, value); }

  RECFN_DETAIL_INLINE void key_of(std::string_view key, const Value& value,
                                  std::size_t size) noexcept {
    word(Word{size} << 32 | Word{key.size()} << 8 | static_cast<Word>(value.type()));
    text(key);
  }

  // False if it had to cut the value.
  RECFN_DETAIL_INLINE bool string_or_list(std::string_view key, const Value& value,
                                          std::size_t room) noexcept {
    room = std::min(room, words_for(argument_value_bytes));
    const std::string_view kept = value.as_string().substr(0, room * sizeof(Word));
    const IntList list = value.as_list();
    const std::size_t items = std::min(list.size(), room);
    key_of(key, value, kept.size() + items);
    text(kept);
    for (std::size_t i = 0; i < items; ++i) word(static_cast<Word>(list[i]));
    return kept.size() == value.as_string().size() && items == list.size();
  }

  Word* record_;
  Word* next_;
};

}  // namespace timeline
RECFN_NAMESPACE_END
