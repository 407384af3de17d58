// A list that never allocates.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

template <class T, std::size_t Capacity>
class FixedList {
 public:
  const T* begin() const noexcept { return items_; }
  const T* end() const noexcept { return items_ + size_; }
  bool empty() const noexcept { return size_ == 0; }
  bool full() const noexcept { return size_ == Capacity; }
  bool contains(const T& item) const noexcept { return std::find(begin(), end(), item) != end(); }
  void clear() noexcept { size_ = 0; }

  /// False if the list is full.
  bool add(const T& item) noexcept {
    if (full()) return false;
    items_[size_++] = item;
    return true;
  }

  template <class Predicate>
  void erase_if(Predicate predicate) noexcept {
    size_ = static_cast<std::size_t>(std::remove_if(items_, items_ + size_, predicate) - items_);
  }

 private:
  std::size_t size_ = 0;
  T items_[Capacity];
};

RECFN_BASE_END
