// A pending start holds the start of a rich scope for as long as that is open: its name, inputs and
// weight. So a stuck scope keeps them however often the ring wraps, and its end can write one whole
// record.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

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
  /// Of the record, without the word that may make it even.
  std::uint32_t used_words = 0;

  Word* words() noexcept { return reinterpret_cast<Word*>(this + 1); }
  bool is_open() const noexcept { return load_word(version) % 2 == 1; }
  void open() noexcept { store_word(version, version | 1); }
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
  PendingStart* take(std::size_t words) noexcept;
  /// Closes a pending start of any pool. `this` is the calling thread's pool.
  void give_back(PendingStart* pending) noexcept;
  static void give_back_from_afar(PendingStart* pending) noexcept;

  /// Appends the records of the open pending starts of one type. False without memory.
  bool copy_open(EventType type, PageBuffer& out) const noexcept;
  /// Hides them from readers, though their ends may still come.
  void close_all(EventType type) noexcept;

 private:
  struct Slab;
  static constexpr std::size_t size_classes = 4;

  template <class Visit>
  void for_each_pending(Visit visit) const noexcept;
  PendingStart* carve(std::uint32_t size_class) noexcept;

  MemoryBudget* budget_;
  std::size_t slab_count_ = 0;
  std::atomic<Slab*> slabs_{nullptr};
  Slab* newest_[size_classes] = {};
  PendingStart* free_[size_classes] = {};
  std::atomic<PendingStart*> returned_{nullptr};
};

}  // namespace timeline
RECFN_NAMESPACE_END
