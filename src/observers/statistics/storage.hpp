// Containers that a callback may use: they take no lock, never touch the heap, and can be read by
// another thread while their one writer goes on.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "base/atomic_access.hpp"
#include "observers/statistics/arena.hpp"
#include "platform/fence.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

/// A number with one writer, so adding to it needs no atomic read-modify-write.
template <class T>
class Cell {
 public:
  Cell() = default;
  explicit Cell(T value) noexcept : value_(value) {}

  RECFN_DETAIL_INLINE T get() const noexcept { return base::load<base::relaxed>(value_); }
  /// For the writer. Unlike an atomic load, this can be part of another instruction.
  RECFN_DETAIL_INLINE T own() const noexcept { return value_; }
  RECFN_DETAIL_INLINE void set(T value) noexcept { base::store<base::relaxed>(value_, value); }

  RECFN_DETAIL_INLINE void add(T amount) noexcept {
#if defined(RECFN_DETAIL_GNU) && defined(__x86_64__) && !defined(RECFN_UNDER_TSAN)
    // The same load and store, in the instructions that compilers use only for plain variables.
    if constexpr (std::is_same_v<T, std::uint64_t>) {
      asm("addq %1, %0" : "+m"(value_) : "er"(amount));
    } else {
      static_assert(std::is_same_v<T, double>);
      asm("addsd %0, %1\n\tmovsd %1, %0" : "+m"(value_), "+x"(amount));
    }
#else
    set(get() + amount);
#endif
  }

 private:
  alignas(sizeof(T)) T value_ = 0;
};

/// What an item needs to be in a Table.
template <class T>
struct TableLinks {
  std::uint64_t key = 0;
  T* same_hash = nullptr;
  std::atomic<T*> later{nullptr};
};

/// Items with a member `links`. The writer finds them by key; anyone may visit them, oldest first.
template <class T>
class Table {
 public:
  T* find(std::uint64_t key) const noexcept {
    T* item = heads_[slot_of(key)];
    while (item != nullptr && item->links.key != key) item = item->links.same_hash;
    return item;
  }

  /// The item must be complete, since readers see it from now on.
  void insert(std::uint64_t key, T& item, Arena& arena) noexcept {
    if (++size_ > std::size_t{1} << bits_) grow(arena);
    item.links.key = key;
    link(item);
    // Pairs with the acquire loads in for_each.
    end_->store(&item, std::memory_order_release);
    end_ = &item.links.later;
  }

  std::size_t size() const noexcept { return size_; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (T* item = first_.load(std::memory_order_acquire); item != nullptr;
         item = item->links.later.load(std::memory_order_acquire)) {
      visit(*item);
    }
  }

 private:
  static constexpr unsigned first_bits = 5;

  std::size_t slot_of(std::uint64_t key) const noexcept {
    return key * 0x9E3779B97F4A7C15 >> (64 - bits_);
  }

  void link(T& item) noexcept {
    T*& head = heads_[slot_of(item.links.key)];
    item.links.same_hash = head;
    head = &item;
  }

  // Without memory the chains just get longer.
  void grow(Arena& arena) noexcept {
    void* memory = arena.allocate(sizeof(void*) << (bits_ + 2), Need::optional);
    if (memory == nullptr) return;
    heads_ = static_cast<T**>(memory);
    bits_ += 2;
    for_each([this](T& item) { link(item); });
  }

  T** heads_ = first_heads_;
  unsigned bits_ = first_bits;
  std::size_t size_ = 0;
  std::atomic<T*> first_{nullptr};
  std::atomic<T*>* end_ = &first_;
  T* first_heads_[std::size_t{1} << first_bits] = {};
};

}  // namespace stats
RECFN_NAMESPACE_END
