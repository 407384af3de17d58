// A sanitizer replaces each form by itself, so none can be left to forward to another.
#include "support/new_hook.hpp"

#include <cstdlib>
#include <new>

namespace {

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

constexpr align_val_t usual{alignof(std::max_align_t)};

void* try_to_get(size_t size, align_val_t alignment) noexcept {
  void* memory = nullptr;
  if (!process::before_new(size)) return nullptr;
  const auto bytes = static_cast<size_t>(alignment < usual ? usual : alignment);
  return ::posix_memalign(&memory, bytes, size) == 0 ? memory : nullptr;
}

void* get(size_t size, align_val_t alignment) {
  if (void* memory = try_to_get(size, alignment)) return memory;
  throw std::bad_alloc();
}

void put(void* memory) noexcept {
  process::before_delete();
  std::free(memory);
}

}  // namespace

#define REPLACE(new_form, delete_form)                                                   \
  void* operator new_form(size_t size) { return get(size, usual); }                      \
  void* operator new_form(size_t size, align_val_t to) { return get(size, to); }         \
  void* operator new_form(size_t size, const nothrow_t&) noexcept {                      \
    return try_to_get(size, usual);                                                      \
  }                                                                                      \
  void* operator new_form(size_t size, align_val_t to, const nothrow_t&) noexcept {      \
    return try_to_get(size, to);                                                         \
  }                                                                                      \
  void operator delete_form(void* memory) noexcept { put(memory); }                      \
  void operator delete_form(void* memory, size_t) noexcept { put(memory); }              \
  void operator delete_form(void* memory, align_val_t) noexcept { put(memory); }         \
  void operator delete_form(void* memory, size_t, align_val_t) noexcept { put(memory); } \
  void operator delete_form(void* memory, const nothrow_t&) noexcept { put(memory); }    \
  void operator delete_form(void* memory, align_val_t, const nothrow_t&) noexcept { put(memory); }

REPLACE(new, delete)
REPLACE(new[], delete[])
