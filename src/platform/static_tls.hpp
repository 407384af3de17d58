// Finds out whether a thread-local variable lies at the same distance from every thread's pointer.
// Code in any module can then reach it in one instruction. The initial-exec model would promise the
// same, but makes dlopen fail when the loader has no such room left.
//
// A TLS descriptor asks the loader for that room only if there is some. Its second word then holds
// the distance, and otherwise an address. In a program, the linker puts the distance in its place.
#pragma once

#include <recfn/detail/config.hpp>

#include <cstddef>
#include <cstdint>

#include "platform/thread.hpp"

#if defined(RECFN_TOKEN_IS_THREAD_POINTER) && defined(__LP64__) && defined(__x86_64__)
#define RECFN_LOAD_TLS_DESCRIPTOR(variable, result) \
  asm("leaq " #variable "@tlsdesc(%%rip), %%rax" : "=a"(result))
#elif defined(RECFN_TOKEN_IS_THREAD_POINTER) && defined(__LP64__) && defined(__aarch64__)
#define RECFN_LOAD_TLS_DESCRIPTOR(variable, result)                              \
  asm("adrp x0, :tlsdesc:" #variable "\n\tldr x1, [x0, :tlsdesc_lo12:" #variable \
      "]\n\tadd x0, x0, :tlsdesc_lo12:" #variable "\n\tmov %0, x0"               \
      : "=r"(result)                                                             \
      :                                                                          \
      : "x0", "x1")
#else
#define RECFN_LOAD_TLS_DESCRIPTOR(variable, result) ((result) = 0)
#endif

RECFN_NAMESPACE_BEGIN
namespace platform {

#if defined(RECFN_TOKEN_IS_THREAD_POINTER) && defined(__LP64__)
inline constexpr bool may_have_static_tls = true;
#else
inline constexpr bool may_have_static_tls = false;
#endif

/// The word at that distance, plus `Byte`. With an offset of 0 it is some number below 2^63.
template <std::size_t Byte>
RECFN_DETAIL_INLINE std::uintptr_t load_static_tls(std::intptr_t offset) noexcept {
#if defined(RECFN_TOKEN_IS_THREAD_POINTER) && defined(__LP64__) && defined(__x86_64__)
  std::uintptr_t word;
  asm volatile("movq %%fs:%c2(%1), %0" : "=r"(word) : "r"(offset), "i"(Byte));
  return word;
#else
  return offset != 0 ? *reinterpret_cast<const std::uintptr_t*>(thread_token() + offset + Byte) : 0;
#endif
}

/// The distance from thread_token() to the variable, or 0 if it may differ between threads.
inline std::intptr_t static_tls_offset(const void* variable, std::intptr_t descriptor) noexcept {
  const auto offset =
      static_cast<std::intptr_t>(reinterpret_cast<std::uintptr_t>(variable) - thread_token());
  if (descriptor == 0 || descriptor == offset) return descriptor;
  return reinterpret_cast<const std::intptr_t*>(descriptor)[1] == offset ? offset : 0;
}

}  // namespace platform
RECFN_NAMESPACE_END
