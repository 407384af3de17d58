// The protocol by which a reader copies a ring that its one writer keeps overwriting.
//
// Positions count words since the start and never wrap. The writer claims a block, fills it, and
// publishes its position after each record. The reader loads the published position, copies what
// lies before it, and only then looks at the claim: any block that the writer may have begun to
// replace by then is thrown away. Neither side waits. No record crosses the edge of a block.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "observers/timeline/event_format.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

class Ring {
 public:
  static constexpr std::size_t block_words = 1024;
  static_assert(max_record_words <= block_words);

  /// `size` is in words: a power of two, and at least two blocks.
  explicit Ring(std::size_t size) noexcept : size_(size) {}

  std::size_t size() const noexcept { return size_; }

  /// Writer: takes the block that starts at `position`. The memory comes in segments that double,
  /// so that a quiet thread has little: `allocate(words)` gives the next. Null if that does.
  template <class Allocate>
  Word* claim(std::uint64_t position, Allocate allocate) noexcept {
    const std::size_t segment = segment_of(position);
    if (segments_[segment] == nullptr) segments_[segment] = allocate(words_in(segment));
    if (segments_[segment] == nullptr) return nullptr;
    // Pairs with the fetch_add in copy(). Either that sees this claim, or it comes first, and then
    // all the reader's loads happen before the stores into this block.
    claimed_.exchange(position + block_words, std::memory_order_acq_rel);
    return at(position);
  }

  /// Starts again, after `free(segment, words)` for each. Only while nobody else reads or writes.
  template <class Free>
  void clear(Free free) noexcept {
    for (std::size_t i = 0; i < most_segments && segments_[i] != nullptr; ++i) {
      free(std::exchange(segments_[i], nullptr), words_in(i));
    }
    claimed_.store(0);
  }

  /// The oldest position that may still be whole, once `published` has been reached.
  std::uint64_t oldest(std::uint64_t published) const noexcept {
    const std::uint64_t block_end = (published + block_words - 1) / block_words * block_words;
    return block_end > size_ ? block_end - size_ : 0;
  }

  /// Reader: copies from `from`, the start of a block no older than oldest(published), up to
  /// `published`. Returns the first position whose copy can be trusted: the start of a block, or
  /// `published`.
  std::uint64_t copy(std::uint64_t from, std::uint64_t published, Word* out) const noexcept {
    for (std::uint64_t position = from; position < published; position += block_words) {
      const Word* block = at(position);
      out =
          std::transform(block, block + std::min<std::uint64_t>(block_words, published - position),
                         out, [](const Word& word) { return load_word(word); });
    }
    const std::uint64_t claimed = claimed_.fetch_add(0, std::memory_order_acq_rel);
    return std::clamp(oldest(claimed), from, published);
  }

 private:
  static constexpr std::size_t most_segments = 48;

  // The first two have one block each.
  static std::size_t words_in(std::size_t segment) noexcept {
    return block_words << (std::max<std::size_t>(segment, 1) - 1);
  }
  std::size_t segment_of(std::uint64_t position) const noexcept {
    const std::uint64_t block = (position & (size_ - 1)) / block_words;
    return block == 0 ? 0 : static_cast<std::size_t>(64 - __builtin_clzll(block));
  }
  Word* at(std::uint64_t position) const noexcept {
    const std::size_t segment = segment_of(position);
    return segments_[segment] + (position & (words_in(segment) - 1));
  }

  Word* segments_[most_segments] = {};
  std::size_t size_;
  mutable std::atomic<std::uint64_t> claimed_{0};
};

}  // namespace timeline
RECFN_NAMESPACE_END
