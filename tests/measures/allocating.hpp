// Allocations that the optimiser cannot remove.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>

namespace measures_tests {

inline void* kept(void* memory) {
  asm volatile("" : "+r"(memory) : : "memory");
  return memory;
}

inline void allocate(std::size_t bytes) { std::free(kept(std::malloc(bytes))); }

/// Eight allocations, and 255 times 64 bytes.
inline void use_every_new() {
  constexpr std::align_val_t aligned{64};
  ::operator delete(kept(::operator new(64)));
  ::operator delete[](kept(::operator new[](128)));
  ::operator delete(kept(::operator new(256, std::nothrow)), std::nothrow);
  ::operator delete[](kept(::operator new[](512, std::nothrow)), std::nothrow);
  ::operator delete(kept(::operator new(1024, aligned)), aligned);
  ::operator delete[](kept(::operator new[](2048, aligned)), aligned);
  ::operator delete(kept(::operator new(4096, aligned, std::nothrow)), aligned, std::nothrow);
  ::operator delete[](kept(::operator new[](8192, aligned, std::nothrow)), aligned, std::nothrow);
}

/// Whether operator new ran the new-handler, and then threw.
inline bool new_fails_as_usual() {
  std::set_new_handler([] { std::set_new_handler(nullptr); });
  try {
    volatile std::size_t too_much = std::size_t{1} << 62;
    ::operator delete(kept(::operator new(too_much)));
  } catch (const std::bad_alloc&) {
    return std::get_new_handler() == nullptr;
  }
  return false;
}

}  // namespace measures_tests
