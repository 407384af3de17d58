// librecfn-allocations: counts each thread's allocations, and passes them on to whichever allocator
// the process would have used. It needs only the C library, so that preloading it into a C program
// or into Python does not choose their C++ library for them. free() is left alone.
#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <type_traits>

#include "base/allocation_counts.hpp"
#include "platform/linux/own_symbols.hpp"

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

// Looks up every function, once. dlsym takes the loader's lock and erases a pending dlerror(), so
// this runs at the process's first allocation at the latest: a thread or an error needs one first.
void find_all();

// Before glibc 2.34, dlsym calls calloc, and copes if that fails.
template <class... Arguments>
RECFN_DETAIL_NOINLINE void* allocate_first(Next& next, size_t bytes, Arguments... arguments) {
  find_all();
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
  find_all();
  auto* function = next_posix_memalign.get<Function>();
  if (function == nullptr) return ENOMEM;
  const recfn_allocation_counts after{counts.allocations + 1, counts.bytes + size};
  const int error = function(memory, alignment, size);
  if (error == 0) counts = after;
  return error;
}

}  // extern "C"

// The operators of jemalloc and tcmalloc do not call malloc, so the hook has its own, which pass
// each call on. Those with nothing to pass it to are withdrawn at the start, so that each plugin of
// a C program gets the operators that it would have had. They go by their mangled names here,
// with std::align_val_t as a size_t and std::nothrow_t as a pointer.
#if __SIZEOF_SIZE_T__ == 8
#define RECFN_SIZE "m"
#else
#define RECFN_SIZE "j"
#endif
#define RECFN_ALIGNED "St11align_val_t"
#define RECFN_NOTHROW "RKSt9nothrow_t"

using NewHandler = void (*)();
RECFN_API __attribute__((weak)) NewHandler get_new_handler() asm("_ZSt15get_new_handlerv");
RECFN_API __attribute__((weak)) void throw_bad_alloc() asm("_ZSt17__throw_bad_allocv");

namespace {

size_t alignment_in() { return 0; }
size_t alignment_in(const void* /*nothrow*/) { return 0; }
size_t alignment_in(size_t alignment, const void* /*nothrow*/ = nullptr) { return alignment; }

// Only a program that was linked with the hook in place of a static C++ library's operators gets
// here without a next one.
template <class... Rest>
RECFN_DETAIL_NOINLINE void* new_first(Next& next, size_t size, Rest... rest) {
  find_all();
  if (auto* function = next.get<void*(size_t, Rest...)>())
    return counted(function, size, size, rest...);
  const size_t alignment = alignment_in(rest...);
  for (;;) {
    void* memory = alignment == 0 ? malloc(size) : memalign(alignment, size);
    if (memory != nullptr || (std::is_pointer_v<Rest> || ...)) return memory;
    const NewHandler handler = get_new_handler != nullptr ? get_new_handler() : nullptr;
    if (handler == nullptr) break;
    handler();
  }
  if (throw_bad_alloc != nullptr) throw_bad_alloc();
  __builtin_abort();
}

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
    return new_first(next_##name, __VA_ARGS__);                                                   \
  }
// Only so that a plugin's own `delete` is never given what the `new` above took from malloc.
#define RECFN_DEFINE_DELETE(name, symbol, parameters, ...)                                        \
  static Next next_##name{symbol};                                                                \
  RECFN_API void name parameters asm(symbol);                                                     \
  void name parameters {                                                                          \
    if (next_##name.get<void parameters>() == nullptr) find_all();                                \
    auto* function = next_##name.get<void parameters>();                                          \
    function != nullptr ? function(__VA_ARGS__) : free(memory);                                   \
  }
#define RECFN_LIST(name, ...) &next_##name,
// clang-format on

RECFN_OPERATORS(RECFN_DEFINE_NEW, RECFN_DEFINE_DELETE)

namespace {

Next* const operators[] = {RECFN_OPERATORS(RECFN_LIST, RECFN_LIST)};

bool is_operator_without_next(const char* name) {
  for (const Next* next : operators) {
    if (next->get<void()>() == nullptr && std::strcmp(next->name, name) == 0) return true;
  }
  return false;
}

std::atomic<bool> all_found{false};

// A failed look-up allocates its message, so the C functions come first.
__attribute__((constructor)) void find_all() {
  if (all_found.load(std::memory_order_acquire) || is_looking_up) return;
  for (Next* next : {&next_malloc, &next_calloc, &next_realloc, &next_aligned_alloc, &next_memalign,
                     &next_posix_memalign, &next_valloc, &next_pvalloc})
    next->find();
  bool any_without_next = false;
  for (Next* next : operators) {
    next->find();
    any_without_next |= next->get<void()>() == nullptr;
  }
  if (any_without_next) recfn_hook::withdraw_symbols(is_operator_without_next);
  all_found.store(true, std::memory_order_release);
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
  find_all();
  if (!malloc_is_counted()) listen_to_sanitizer();
  if (!malloc_is_counted()) return nullptr;
  return [] { return &counts; };
}
