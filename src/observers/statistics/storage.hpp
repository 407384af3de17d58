// Containers that a callback may use: they take no lock, never touch the heap, and can be read by
// another thread while their one writer goes on.
#pragma once

#include <recfn/detail/config.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>

#include "platform/fence.hpp"

RECFN_NAMESPACE_BEGIN
namespace stats {

/// A number with one writer, so adding to it needs no atomic read-modify-write.
template <class T>
class Cell {
 public:
  RECFN_DETAIL_INLINE T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  RECFN_DETAIL_INLINE void set(T value) noexcept { value_.store(value, std::memory_order_relaxed); }

  RECFN_DETAIL_INLINE void add(T amount) noexcept {
#if defined(__x86_64__) && !defined(RECFN_UNDER_TSAN)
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
  std::atomic<T> value_{0};
};

/// Optional things leave the last quarter of the memory to essential ones, so that a flood of
/// dynamic names or paths cannot crowd out the rows of constant names.
enum class Need : std::uint8_t { essential, optional };

/// Hands out pieces of zeroed memory to any thread, and never takes them back.
class Arena {
 public:
  Arena(void* zeroed, std::size_t bytes) noexcept
      : base_(static_cast<char*>(zeroed)), size_(bytes) {}

  /// Null when it is full. Pieces share no cache line.
  void* allocate(std::size_t bytes, Need need) noexcept {
    const std::size_t rounded = (bytes + line - 1) / line * line;
    const std::size_t limit = need == Need::essential ? size_ : size_ / 4 * 3;
    std::size_t used = used_.load(std::memory_order_relaxed);
    do {
      if (used + rounded > limit) return nullptr;
    } while (!used_.compare_exchange_weak(used, used + rounded, std::memory_order_relaxed));
    return base_ + used;
  }

  template <class T>
  T* make(Need need) noexcept {
    void* memory = allocate(sizeof(T), need);
    return memory != nullptr ? ::new (memory) T : nullptr;
  }

  /// Differs between the pieces of an arena of up to `max_bytes`.
  std::uint32_t number_of(const void* piece) const noexcept {
    const auto offset = static_cast<std::size_t>(static_cast<const char*>(piece) - base_);
    return static_cast<std::uint32_t>(offset / line);
  }

  static constexpr std::size_t line = 64;
  static constexpr std::size_t max_bytes = line << 28;

 private:
  char* base_;
  std::size_t size_;
  std::atomic<std::size_t> used_{0};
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
