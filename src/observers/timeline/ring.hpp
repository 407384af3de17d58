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

#include "observers/timeline/event_format.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

class Ring {
 public:
  static constexpr std::size_t block_words = 1024;
  static_assert(max_record_words <= block_words);

  /// Before the first claim. `size` is a power of two, and at least two blocks.
  void attach(Word* words, std::size_t size) noexcept {
    words_ = words;
    size_ = size;
  }

  Word* words() const noexcept { return words_; }
  std::size_t size() const noexcept { return size_; }

  /// Writer: takes the block that starts at `position`.
  Word* claim(std::uint64_t position) noexcept {
    // Pairs with the fetch_add in copy(). Either that sees this claim, or it comes first, and then
    // all the reader's loads happen before the stores into this block.
    claimed_.exchange(position + block_words, std::memory_order_acq_rel);
    return words_ + (position & (size_ - 1));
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
    for (std::uint64_t position = from; position < published; ++position) {
      *out++ = load_word(words_[position & (size_ - 1)]);
    }
    const std::uint64_t claimed = claimed_.fetch_add(0, std::memory_order_acq_rel);
    return std::clamp(oldest(claimed), from, published);
  }

 private:
  Word* words_ = nullptr;
  std::size_t size_ = 0;
  mutable std::atomic<std::uint64_t> claimed_{0};
};

}  // namespace timeline
RECFN_NAMESPACE_END
