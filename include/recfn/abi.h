/* The binary interface under the guards of every language, in C99. <recfn/recfn.h> includes it.
 *
 * Its layouts, constants and functions are frozen: later releases only add to them, so a plugin
 * that was built with this header goes on sharing its host's observers. */
#ifndef RECFN_ABI_H
#define RECFN_ABI_H

/* NOLINTBEGIN(modernize-use-using, modernize-use-nullptr) */
#include <stddef.h>
#include <stdint.h>

#define RECFN_ABI_VERSION 1

/* Every use of a GNU extension in the public headers has a standard fallback, which other compilers
 * get. RECFN_NO_EXTENSIONS forces it. */
#if defined(__GNUC__) && !defined(RECFN_NO_EXTENSIONS)
#define RECFN_DETAIL_GNU
#define RECFN_DETAIL_ATTRIBUTE(what) __attribute__((what))
#define RECFN_DETAIL_EXPECT(value, expected) __builtin_expect(value, expected)
#define RECFN_DETAIL_LOAD(type, word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#else
#define RECFN_DETAIL_ATTRIBUTE(what)
#define RECFN_DETAIL_EXPECT(value, expected) (value)
/* C99 has no atomics. A value that is stale or torn only misses a call, or makes a needless one. */
#define RECFN_DETAIL_LOAD(type, word) (*(const volatile type*)&(word))
#endif

/* On Windows, CMake defines RECFN_DLL for a program that links the DLL. */
#if !defined(_WIN32)
#define RECFN_API RECFN_DETAIL_ATTRIBUTE(visibility("default"))
#elif defined(RECFN_DETAIL_BUILDING_DLL)
#define RECFN_API __declspec(dllexport)
#elif defined(RECFN_DLL)
#define RECFN_API __declspec(dllimport)
#else
#define RECFN_API
#endif

#ifdef __cplusplus
#define RECFN_DETAIL_C_INLINE inline RECFN_DETAIL_ATTRIBUTE(always_inline)
#define RECFN_DETAIL_NOEXCEPT noexcept
#define RECFN_DETAIL_CACHE_LINE alignas(64)
extern "C" {
#else
#ifdef RECFN_DETAIL_GNU
#define RECFN_DETAIL_C_INLINE static __inline__ __attribute__((always_inline, unused))
#else
#define RECFN_DETAIL_C_INLINE static inline
#endif
#define RECFN_DETAIL_NOEXCEPT
/* The library defines the one such object, so C can do without. */
#define RECFN_DETAIL_CACHE_LINE RECFN_DETAIL_ATTRIBUTE(aligned(64))
#endif

/* For functions that guards call: going through the GOT saves a jump, and keeps the lazy binder out
 * of signal handlers. */
#ifdef RECFN_DETAIL_GNU
#if __has_attribute(noplt)
#define RECFN_DETAIL_GUARD_API RECFN_API __attribute__((noplt))
#endif
#endif
#ifndef RECFN_DETAIL_GUARD_API
#define RECFN_DETAIL_GUARD_API RECFN_API
#endif

enum { RECFN_KIND_SCOPE, RECFN_KIND_ASYNC, RECFN_KIND_INSTANT, RECFN_KIND_COUNTER };

enum {
  RECFN_NAMED_BY_SITE,
  RECFN_NAMED_BY_CALL,    /* Each call gives a name, through recfn_name(). */
  RECFN_NAMED_BY_FUNCTION /* By the `function` argument. The site's name may be its signature. */
};

/* One guard in the source. It must be writable. The library keeps no pointer to it or to its
 * strings, so it may be freed or unloaded once no call is passing through it. */
typedef struct recfn_site {
  /* These two start as 0, and only the library writes them. */
  uint64_t muted_in; /* No observer wants the site while the epoch is no greater than this. */
  int32_t key;

  uint32_t line;
  const char* name;
  const char* category;
  const char* file; /* Terminated. The other two need not be. */
  uint32_t name_size;
  uint32_t category_size;
  uint8_t kind;
  uint8_t naming;
  uint8_t abi_version;
  /* Its scopes always end as their block is left, so one that outlasts such a scope around it was
   * jumped over. */
  uint8_t ends_with_block;
} recfn_site;

/* What inline code reads. It fills a cache line, because the linker may move it among the program's
 * own data. */
typedef struct RECFN_DETAIL_CACHE_LINE recfn_guard_state {
  /* Zero while nothing observes. Otherwise it is 2^63 or more, and rises with every change. */
  uint64_t epoch;
  /* From the thread pointer to the thread's ticket; 0 if that differs between threads. A guard
   * whose ticket is above the epoch takes one off it, and skips its call. */
  intptr_t ticket_offset;
} recfn_guard_state;

extern RECFN_API recfn_guard_state recfn_guards;

/* A scope that an observer started. */
typedef struct recfn_frame recfn_frame;

enum {
  RECFN_VALUE_BOOL,
  RECFN_VALUE_INT,
  RECFN_VALUE_UINT,
  RECFN_VALUE_DOUBLE,
  RECFN_VALUE_STRING,
  RECFN_VALUE_LIST
};

/* An input or an output. It owns nothing. */
typedef struct recfn_value {
  uint64_t bits; /* A number, or the address of a string or a list. */
  uint32_t size; /* Of a string or a list. */
  int16_t width; /* Of a list's items, in bytes; negative if they are signed. */
  uint8_t type;
  uint8_t reserved;
} recfn_value;

/* The functions that run callbacks let the cancellation of a thread through, and nothing else. */

/* Starts a call that has no inputs and no name of its own. Null unless an observer takes it. */
RECFN_DETAIL_GUARD_API recfn_frame* recfn_begin(recfn_site* site, const char* function);
/* `frame` must not be null. An async scope may end on any thread. */
RECFN_DETAIL_GUARD_API void recfn_end(recfn_frame* frame);
/* Before recfn_end(), for a language whose exceptions are not those of C++: one ends this scope. */
RECFN_DETAIL_GUARD_API void recfn_mark_exception(recfn_frame* frame) RECFN_DETAIL_NOEXCEPT;

/* Other calls start in steps, so that a name or an input is computed only if it is needed. A step
 * gives RECFN_PENDING, after which recfn_take_pending() has the frame for the next step. Anything
 * else is the last result, for recfn_frame_of(). */
typedef uintptr_t recfn_step;
enum { RECFN_PENDING, RECFN_NOT_OBSERVED };

/* Pending if the site is named by its calls, is a counter, or has an observer that wants inputs. */
RECFN_DETAIL_GUARD_API recfn_step recfn_prepare(recfn_site* site, const char* function);
RECFN_DETAIL_GUARD_API recfn_frame* recfn_take_pending(void) RECFN_DETAIL_NOEXCEPT;
/* Pending only with `has_inputs`. */
RECFN_DETAIL_GUARD_API recfn_step recfn_name(recfn_frame* pending, recfn_value name,
                                             int has_inputs);
/* Takes `count` pairs of a key and a value, of which the first 16 count. Never pending. */
RECFN_DETAIL_GUARD_API recfn_step recfn_start(recfn_frame* pending,
                                              const recfn_value* keys_and_values, size_t count);
/* In place of the next step: the call never starts. */
RECFN_DETAIL_GUARD_API void recfn_abandon(recfn_frame* pending) RECFN_DETAIL_NOEXCEPT;

/* `frame` must not be null. An output is copied, if an observer of this call wants it. */
RECFN_DETAIL_GUARD_API int recfn_wants_outputs(const recfn_frame* frame) RECFN_DETAIL_NOEXCEPT;
RECFN_DETAIL_GUARD_API void recfn_add_output(recfn_frame* frame, recfn_value key,
                                             recfn_value value) RECFN_DETAIL_NOEXCEPT;

/* Turns the calling thread's guards on or off, and says whether they were on. Async-signal-safe. */
RECFN_DETAIL_GUARD_API int recfn_enable_thread(int enabled) RECFN_DETAIL_NOEXCEPT;

/* Copies a site and its strings to the heap. Null without memory. */
RECFN_API recfn_site* recfn_copy_site(const recfn_site* site) RECFN_DETAIL_NOEXCEPT;
/* Takes null too. Scopes of the site may still be open. */
RECFN_API void recfn_free_site(recfn_site* site) RECFN_DETAIL_NOEXCEPT;

RECFN_DETAIL_C_INLINE uint64_t recfn_epoch(void) {
  return RECFN_DETAIL_LOAD(uint64_t, recfn_guards.epoch);
}

/* False while nothing observes, and for a muted site. */
RECFN_DETAIL_C_INLINE int recfn_detail_is_awake(const recfn_site* site, uint64_t epoch) {
#if defined(RECFN_DETAIL_GNU) && defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
  /* Compilers do not fold an atomic load into a comparison. */
  int above;
  __asm__("cmp{q %2, %1| %1, %2}" : "=@cca"(above) : "r"(epoch), "m"(site->muted_in));
  return above;
#else
  return epoch > RECFN_DETAIL_LOAD(uint64_t, site->muted_in);
#endif
}

/* Where this cannot reach the ticket, the library counts down instead. */
RECFN_DETAIL_C_INLINE int recfn_detail_skips_call(uint64_t epoch) {
  const intptr_t offset = RECFN_DETAIL_LOAD(intptr_t, recfn_guards.ticket_offset);
#if defined(RECFN_DETAIL_GNU) && defined(__linux__) && defined(__LP64__) && defined(__x86_64__) && \
    defined(__GCC_ASM_FLAG_OUTPUTS__)
  /* Offset 0 holds an address, which is below every epoch. */
  int above;
  __asm__ volatile("cmp{q %1, %%fs:(%2)| fs:[%2], %1}" : "=@cca"(above) : "r"(epoch), "r"(offset));
  if (__builtin_expect(above, 1)) {
    __asm__ volatile("dec{q %%fs:(%0)| qword ptr fs:[%0]}" : : "r"(offset) : "cc");
    return 1;
  }
#elif defined(RECFN_DETAIL_GNU) && defined(__linux__) && defined(__LP64__) && defined(__aarch64__)
  volatile uint64_t* ticket;
  __asm__ volatile("mrs %0, tpidr_el0\n\tadd %0, %0, %1" : "=&r"(ticket) : "r"(offset));
  if (__builtin_expect(offset != 0 && *ticket > epoch, 1)) {
    *ticket = *ticket - 1;
    return 1;
  }
#else
  (void)offset;
  (void)epoch;
#endif
  return 0;
}

/* The inline half of a guard: whether to call recfn_begin() or recfn_prepare(). `kind` is the
 * site's. An async scope ignores the ticket, since it may outlast the tree that the ticket skips.
 */
RECFN_DETAIL_C_INLINE int recfn_is_due(const recfn_site* site, int kind) {
  const uint64_t epoch = recfn_epoch();
  if (RECFN_DETAIL_EXPECT(!recfn_detail_is_awake(site, epoch), 1)) return 0;
  return kind == RECFN_KIND_ASYNC || !recfn_detail_skips_call(epoch);
}

RECFN_DETAIL_C_INLINE recfn_frame* recfn_frame_of(recfn_step last) {
#ifdef __cplusplus
  return reinterpret_cast<recfn_frame*>(last & ~recfn_step{RECFN_NOT_OBSERVED});
#else
  return (recfn_frame*)(last & ~(recfn_step)RECFN_NOT_OBSERVED);
#endif
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using, modernize-use-nullptr) */

#endif
