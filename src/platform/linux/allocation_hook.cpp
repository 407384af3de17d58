// librecfn-allocations: counts each thread's allocations, and passes them on to whichever allocator
// the process would have used. It needs only the C library, so that preloading it into a C program
// or into Python does not choose their C++ library for them. free() is left alone.
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <initializer_list>

#include "base/allocation_counts.hpp"

// Declared here, since the C library's headers differ on which of the hook's functions are
// noexcept.
extern "C" void free(void*) noexcept;

namespace {

using std::size_t;

// The other models call into the loader, which may allocate.
#define RECFN_STATIC_TLS __attribute__((tls_model("initial-exec"))) __thread
RECFN_STATIC_TLS recfn_allocation_counts counts;
RECFN_STATIC_TLS volatile bool is_looking_up;

void* look_up(void* where, const char* name) {
  const int saved = errno;
  const bool was_looking_up = is_looking_up;
  const recfn_allocation_counts before = counts;
  is_looking_up = true;
  void* found = ::dlsym(where, name);
  if (found == nullptr) ::dlerror();
  is_looking_up = was_looking_up;
  counts = before;
  errno = saved;
  return found;
}

/// The definition of a function that this library's own one hides.
struct Next {
  const char* name;
  std::atomic<void*> address{nullptr};

  template <class Function>
  Function* get() const {
    return reinterpret_cast<Function*>(address.load(std::memory_order_relaxed));
  }
  void find() { address.store(look_up(RTLD_NEXT, name), std::memory_order_relaxed); }
};

// The counts are set rather than raised, because one allocation function may call another.
template <class... Arguments>
RECFN_DETAIL_INLINE void* counted(void* (*allocate)(Arguments...), size_t bytes,
                                  Arguments... arguments) {
  const recfn_allocation_counts after{counts.allocations + 1, counts.bytes + bytes};
  void* memory = allocate(arguments...);
  if (RECFN_DETAIL_LIKELY(memory != nullptr)) counts = after;
  return memory;
}

// Before glibc 2.34, dlsym calls calloc, and copes if that fails.
template <class... Arguments>
RECFN_DETAIL_NOINLINE void* allocate_first(Next& next, size_t bytes, Arguments... arguments) {
  if (is_looking_up) return nullptr;
  next.find();
  auto* function = next.get<void*(Arguments...)>();
  return function != nullptr ? counted(function, bytes, arguments...) : nullptr;
}

template <class... Arguments>
RECFN_DETAIL_INLINE void* allocate(Next& next, size_t bytes, Arguments... arguments) {
  auto* function = next.get<void*(Arguments...)>();
  if (RECFN_DETAIL_UNLIKELY(function == nullptr)) return allocate_first(next, bytes, arguments...);
  return counted(function, bytes, arguments...);
}

Next next_malloc{"malloc"};
Next next_calloc{"calloc"};
Next next_realloc{"realloc"};
Next next_aligned_alloc{"aligned_alloc"};
Next next_memalign{"memalign"};
Next next_valloc{"valloc"};
Next next_pvalloc{"pvalloc"};
Next next_posix_memalign{"posix_memalign"};

}  // namespace

extern "C" {

RECFN_API void* malloc(size_t size) { return allocate(next_malloc, size, size); }
RECFN_API void* calloc(size_t count, size_t size) {
  return allocate(next_calloc, count * size, count, size);
}
RECFN_API void* realloc(void* old, size_t size) { return allocate(next_realloc, size, old, size); }
RECFN_API void* aligned_alloc(size_t alignment, size_t size) {
  return allocate(next_aligned_alloc, size, alignment, size);
}
RECFN_API void* memalign(size_t alignment, size_t size) {
  return allocate(next_memalign, size, alignment, size);
}
RECFN_API void* valloc(size_t size) { return allocate(next_valloc, size, size); }
RECFN_API void* pvalloc(size_t size) { return allocate(next_pvalloc, size, size); }

RECFN_API int posix_memalign(void** memory, size_t alignment, size_t size) {
  using Function = int(void**, size_t, size_t);
  if (next_posix_memalign.get<Function>() == nullptr) next_posix_memalign.find();
  const recfn_allocation_counts after{counts.allocations + 1, counts.bytes + size};
  const int error = next_posix_memalign.get<Function>()(memory, alignment, size);
  if (error == 0) counts = after;
  return error;
}

}  // extern "C"

// The operators of jemalloc and tcmalloc do not call malloc. They go by their mangled names here,
// with std::align_val_t as a size_t and std::nothrow_t as a pointer.
#if __SIZEOF_SIZE_T__ == 8
#define RECFN_SIZE "m"
#else
#define RECFN_SIZE "j"
#endif
#define RECFN_ALIGNED "St11align_val_t"
#define RECFN_NOTHROW "RKSt9nothrow_t"

namespace {

size_t alignment_in() { return 0; }
size_t alignment_in(const void* /*nothrow*/) { return 0; }
size_t alignment_in(size_t alignment, const void* /*nothrow*/ = nullptr) { return alignment; }

// A C program has no next operator, though its plugins may each have a C++ library. Those use
// malloc too, and are needed only to run the new-handler or to throw.
template <class... Rest>
RECFN_DETAIL_NOINLINE void* new_first(Next& next, size_t size, Rest... rest) {
  using Function = void*(size_t, Rest...);
  if (auto* function = next.get<Function>()) return counted(function, size, size, rest...);
  const size_t alignment = alignment_in(rest...);
  if (void* memory = alignment == 0 ? malloc(size) : memalign(alignment, size)) return memory;
  for (const char* name : {"libstdc++.so.6", "libc++abi.so.1"}) {
    void* library = ::dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    if (void* function = library != nullptr ? look_up(library, next.name) : nullptr)
      return counted(reinterpret_cast<Function*>(function), size, size, rest...);
  }
  __builtin_abort();
}

// All at once, so that `new` and `delete` agree whatever is loaded later.
void find_operators();

}  // namespace

// clang-format off
#define RECFN_NEW_OPERATORS(X, form, letter)                                                      \
  X(form##_plain, "_Zn" letter RECFN_SIZE, (size_t size), size)                                   \
  X(form##_nothrow, "_Zn" letter RECFN_SIZE RECFN_NOTHROW, (size_t size, const void* tag),        \
    size, tag)                                                                                    \
  X(form##_aligned, "_Zn" letter RECFN_SIZE RECFN_ALIGNED, (size_t size, size_t to), size, to)    \
  X(form##_aligned_nothrow, "_Zn" letter RECFN_SIZE RECFN_ALIGNED RECFN_NOTHROW,                  \
    (size_t size, size_t to, const void* tag), size, to, tag)
#define RECFN_DELETE_OPERATORS(X, form, letter)                                                   \
  X(form##_plain, "_Zd" letter "Pv", (void* memory), memory)                                      \
  X(form##_sized, "_Zd" letter "Pv" RECFN_SIZE, (void* memory, size_t size), memory, size)        \
  X(form##_nothrow, "_Zd" letter "Pv" RECFN_NOTHROW, (void* memory, const void* tag),             \
    memory, tag)                                                                                  \
  X(form##_aligned, "_Zd" letter "Pv" RECFN_ALIGNED, (void* memory, size_t to), memory, to)       \
  X(form##_sized_aligned, "_Zd" letter "Pv" RECFN_SIZE RECFN_ALIGNED,                             \
    (void* memory, size_t size, size_t to), memory, size, to)                                     \
  X(form##_aligned_nothrow, "_Zd" letter "Pv" RECFN_ALIGNED RECFN_NOTHROW,                        \
    (void* memory, size_t to, const void* tag), memory, to, tag)
#define RECFN_OPERATORS(NEW, DELETE)                                                              \
  RECFN_NEW_OPERATORS(NEW, new_object, "w")                                                       \
  RECFN_NEW_OPERATORS(NEW, new_array, "a")                                                        \
  RECFN_DELETE_OPERATORS(DELETE, delete_object, "l")                                              \
  RECFN_DELETE_OPERATORS(DELETE, delete_array, "a")

#define RECFN_DEFINE_NEW(name, symbol, parameters, ...)                                           \
  static Next next_##name{symbol};                                                                \
  RECFN_API void* name parameters asm(symbol);                                                    \
  void* name parameters {                                                                         \
    if (auto* function = next_##name.get<void* parameters>())                                     \
      return counted(function, size, __VA_ARGS__);                                                \
    find_operators();                                                                             \
    return new_first(next_##name, __VA_ARGS__);                                                   \
  }
// Only so that a plugin's own `delete` is never given what the `new` above took from malloc.
#define RECFN_DEFINE_DELETE(name, symbol, parameters, ...)                                        \
  static Next next_##name{symbol};                                                                \
  RECFN_API void name parameters asm(symbol);                                                     \
  void name parameters {                                                                          \
    auto* function = next_##name.get<void parameters>();                                          \
    function != nullptr ? function(__VA_ARGS__) : free(memory);                                   \
  }
#define RECFN_FIND(name, ...) next_##name.find();
// clang-format on

RECFN_OPERATORS(RECFN_DEFINE_NEW, RECFN_DEFINE_DELETE)

namespace {

std::atomic<bool> operators_found{false};

// A failed look-up allocates its message, so the C functions come first.
__attribute__((constructor)) void find_operators() {
  if (operators_found.load(std::memory_order_acquire)) return;
  for (Next* next : {&next_malloc, &next_calloc, &next_realloc}) next->find();
  RECFN_OPERATORS(RECFN_FIND, RECFN_FIND)
  operators_found.store(true, std::memory_order_release);
}

bool malloc_is_counted() {
  auto* programs_malloc = reinterpret_cast<void* (*)(size_t)>(look_up(RTLD_DEFAULT, "malloc"));
  const recfn_allocation_counts before = counts;
  free(programs_malloc(1));
  const bool is_counted = counts.allocations != before.allocations;
  counts = before;
  return is_counted;
}

// A sanitizer's allocator comes before any library's, but tells of each allocation.
void listen_to_sanitizer() {
  using OnMalloc = void (*)(const volatile void*, size_t);
  using OnFree = void (*)(const volatile void*);
  static std::atomic<bool> tried{false};
  void* install = look_up(RTLD_DEFAULT, "__sanitizer_install_malloc_and_free_hooks");
  if (install == nullptr || tried.exchange(true)) return;
  reinterpret_cast<int (*)(OnMalloc, OnFree)>(install)(
      [](const volatile void*, size_t size) {
        counts = {counts.allocations + 1, counts.bytes + size};
      },
      [](const volatile void*) {});
}

}  // namespace

recfn_allocation_counter recfn_find_allocation_counter() {
  find_operators();
  if (!malloc_is_counted()) listen_to_sanitizer();
  if (!malloc_is_counted()) return nullptr;
  return [] { return &counts; };
}
