// A growing array of words that stays off the heap, for use inside guards and signal handlers.
#pragma once

#include <recfn/detail/config.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "observers/timeline/event_format.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

class PageBuffer {
 public:
  PageBuffer() noexcept = default;
  PageBuffer(PageBuffer&& other) noexcept { *this = std::move(other); }
  PageBuffer& operator=(PageBuffer&& other) noexcept {
    std::swap(words_, other.words_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~PageBuffer() { platform::free_pages(words_, capacity_ * sizeof(Word)); }

  bool reserve(std::size_t capacity) noexcept {
    if (capacity <= capacity_) return true;
    capacity = std::max({capacity, 2 * capacity_, std::size_t{512}});
    auto* words = static_cast<Word*>(platform::allocate_pages(capacity * sizeof(Word)));
    if (words == nullptr) return false;
    if (size_ != 0) std::memcpy(words, words_, size_ * sizeof(Word));
    platform::free_pages(words_, capacity_ * sizeof(Word));
    words_ = words;
    capacity_ = capacity;
    return true;
  }

  /// Adds words for the caller to fill; null without memory.
  Word* extend(std::size_t count) noexcept {
    if (!reserve(size_ + count)) return nullptr;
    return words_ + std::exchange(size_, size_ + count);
  }

  void truncate(std::size_t size) noexcept { size_ = size; }
  Word* data() const noexcept { return words_; }
  std::size_t size() const noexcept { return size_; }

 private:
  Word* words_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// For a buffer of rich records.
template <class Visit>
void for_each_record(const PageBuffer& records, Visit visit) {
  for (std::size_t at = 0; at < records.size(); at += record_words(records.data()[at])) {
    visit(Event(records.data() + at));
  }
}

}  // namespace timeline
RECFN_NAMESPACE_END
