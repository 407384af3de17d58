// Optimiser barriers, which keep the compiler from deleting or hoisting the work being timed.
#pragma once

#include <type_traits>

#include <recfn/detail/config.hpp>

#ifdef RECFN_DETAIL_GNU

#if defined(__x86_64__)
#define RECFN_DETAIL_FLOAT_REGISTER "x"
#elif defined(__aarch64__)
#define RECFN_DETAIL_FLOAT_REGISTER "w"
#else
#define RECFN_DETAIL_FLOAT_REGISTER "m"
#endif

RECFN_NAMESPACE_BEGIN
namespace detail {

// Only scalars are handed to the assembler by value. With a choice of constraints, as in "r,m",
// compilers copy large objects and mangle odd-sized ones.
template <class T>
constexpr bool fits_integer_register() {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>) {
    return !std::is_volatile_v<T> && alignof(T) <= alignof(void*);
  } else {
    return false;
  }
}

template <class T>
constexpr bool fits_float_register() {
  return std::is_same_v<T, float> || std::is_same_v<T, double>;
}

}  // namespace detail

/// Makes the compiler finish pending writes to memory, and forget what it knows of memory.
RECFN_DETAIL_INLINE void clobber_memory() noexcept { __asm__ __volatile__("" : : : "memory"); }

/// Makes the compiler compute `value`. It is neither copied nor changed.
template <class T>
RECFN_DETAIL_INLINE void do_not_optimize(const T& value) noexcept {
  if constexpr (detail::fits_integer_register<T>()) {
    __asm__ __volatile__("" : : "r"(value) : "memory");
  } else if constexpr (detail::fits_float_register<T>()) {
    __asm__ __volatile__("" : : RECFN_DETAIL_FLOAT_REGISTER(value) : "memory");
  } else {
    __asm__ __volatile__("" : : "r"(__builtin_addressof(value)) : "memory");
  }
}

/// For a variable, also makes the compiler forget its value, so that an input is not folded.
template <class T, class = std::enable_if_t<!std::is_const_v<T> && !std::is_function_v<T>>>
RECFN_DETAIL_INLINE void do_not_optimize(T& value) noexcept {
  if constexpr (detail::fits_integer_register<T>()) {
    __asm__ __volatile__("" : "+r"(value) : : "memory");
  } else if constexpr (detail::fits_float_register<T>()) {
    __asm__ __volatile__("" : "+" RECFN_DETAIL_FLOAT_REGISTER(value) : : "memory");
  } else {
    __asm__ __volatile__("" : : "r"(__builtin_addressof(value)) : "memory");
  }
}

RECFN_NAMESPACE_END

#else  // The same, at the cost of a call that the compiler cannot see into.

#include <memory>

RECFN_NAMESPACE_BEGIN
namespace detail {

template <class T>
void ignore(T*) noexcept {}

template <class T>
inline void (*volatile escape)(T*) noexcept = ignore<T>;

}  // namespace detail

inline void clobber_memory() noexcept { detail::escape<void>(nullptr); }

template <class T>
void do_not_optimize(const T& value) noexcept {
  detail::escape<const T>(std::addressof(value));
}

RECFN_NAMESPACE_END

#endif
