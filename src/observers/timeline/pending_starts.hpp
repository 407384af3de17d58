// A pending start holds the start of a rich scope for as long as that is open: its name, inputs and
// weight. So a stuck scope keeps them however often the ring wraps, and its end can write one whole
// record.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "observers/timeline/chunks.hpp"
#include "observers/timeline/event_format.hpp"
#include "observers/timeline/page_buffer.hpp"

RECFN_NAMESPACE_BEGIN
namespace timeline {

class PendingStartPool;

/// A rich record follows it in memory.
struct PendingStart {
  /// Odd while the scope is open. A reader's copy counts if this is the same before and after.
  Word version = 0;
  PendingStart* next_free = nullptr;
  PendingStartPool* pool = nullptr;
  std::uint32_t size_class = 0;

  Word* words() noexcept { return reinterpret_cast<Word*>(this + 1); }
  bool is_open() const noexcept { return load_word(version) % 2 == 1; }
  void open(std::uint64_t begin) noexcept {
    store_word(words()[begin_word], begin);
    store_word(version, version | 1);
  }
  void close() noexcept { store_word(version, (version + 1) & ~Word{1}); }
};

/// One thread takes pending starts; any may give them back or read them. Memory stays until
/// destruction.
class PendingStartPool {
 public:
  explicit PendingStartPool(MemoryBudget& budget) noexcept : budget_(&budget) {}
  PendingStartPool(const PendingStartPool&) = delete;
  PendingStartPool& operator=(const PendingStartPool&) = delete;
  ~PendingStartPool();

  /// A closed pending start with room for up to max_start_words, or null.
  RECFN_DETAIL_INLINE PendingStart* take(std::size_t words) noexcept {
    std::uint32_t size_class = 0;
    while (capacity(size_class) < words) ++size_class;
    PendingStart*& first = free_[size_class];
    if (RECFN_DETAIL_UNLIKELY(first == nullptr) && !refill(size_class)) return nullptr;
    return std::exchange(first, first->next_free);
  }
  /// Closes a pending start of any pool. `this` is the calling thread's pool.
  RECFN_DETAIL_INLINE void give_back(PendingStart* pending) noexcept {
    if (RECFN_DETAIL_UNLIKELY(pending->pool != this)) return give_back_from_afar(pending);
    pending->close();
    pending->next_free = std::exchange(free_[pending->size_class], pending);
  }
  static void give_back_from_afar(PendingStart* pending) noexcept;

  /// Appends the records of the open pending starts of one type. False without memory.
  bool copy_open(EventType type, PageBuffer& out) const noexcept;
  /// Hides them from readers, though their ends may still come.
  void close_all(EventType type) noexcept;

 private:
  struct Slab;
  static constexpr std::size_t size_classes = 4;
  static constexpr std::size_t bytes_in_class[size_classes] = {128, 384, 1152, 4096};
  static_assert(bytes_in_class[3] >= sizeof(PendingStart) + max_start_words * sizeof(Word));

  static constexpr std::size_t capacity(std::size_t size_class) noexcept {
    return (bytes_in_class[size_class] - sizeof(PendingStart)) / sizeof(Word);
  }

  template <class Visit>
  void for_each_pending(Visit visit) const noexcept;
  bool refill(std::uint32_t size_class) noexcept;

  MemoryBudget* budget_;
  std::size_t slab_count_ = 0;
  std::atomic<Slab*> slabs_{nullptr};
  Slab* newest_[size_classes] = {};
  PendingStart* free_[size_classes] = {};
  std::atomic<PendingStart*> returned_{nullptr};
};

}  // namespace timeline
RECFN_NAMESPACE_END
