// Atomic access to plain variables, as C++20's std::atomic_ref gives: for the structs of the C ABI,
// and for memory that is also read or copied in bulk.
#pragma once

#include <atomic>
#include <type_traits>

#include "base/namespace.hpp"

RECFN_BASE_BEGIN

inline constexpr std::memory_order relaxed = std::memory_order_relaxed;
inline constexpr std::memory_order acquire = std::memory_order_acquire;
inline constexpr std::memory_order release = std::memory_order_release;
inline constexpr std::memory_order seq_cst = std::memory_order_seq_cst;

template <class T>
std::atomic<T>& as_atomic(const T& variable) noexcept {
  static_assert(sizeof(std::atomic<T>) == sizeof variable && std::atomic<T>::is_always_lock_free);
  return reinterpret_cast<std::atomic<T>&>(const_cast<T&>(variable));
}

template <std::memory_order Order, class T>
RECFN_DETAIL_INLINE T load(const T& variable) noexcept {
#ifdef RECFN_DETAIL_GNU
  T value;
  __atomic_load(&variable, &value, static_cast<int>(Order));
  return value;
#else
  return as_atomic(variable).load(Order);
#endif
}

template <std::memory_order Order, class T>
RECFN_DETAIL_INLINE void store(T& variable, std::common_type_t<T> value) noexcept {
#ifdef RECFN_DETAIL_GNU
  __atomic_store(&variable, &value, static_cast<int>(Order));
#else
  as_atomic(variable).store(value, Order);
#endif
}

template <class T>
bool compare_exchange_weak(T& variable, T& expected, T value) noexcept {
#ifdef RECFN_DETAIL_GNU
  return __atomic_compare_exchange_n(&variable, &expected, value, true, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
#else
  return as_atomic(variable).compare_exchange_weak(expected, value);
#endif
}

RECFN_BASE_END
