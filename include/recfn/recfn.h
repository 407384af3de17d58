/* Guards for C. docs/c.md is the manual.
 *
 *   RECFN_C_BEGIN(scope, "parse");
 *   ...
 *   RECFN_C_END(scope);
 *
 * A BEGIN form declares `scope`, a recfn_frame* that is null unless an observer took the call.
 * Names and categories are string literals.
 *
 * Enabled guards need C99. With RECFN_DISABLE this file is plain C89 and needs no other file of
 * recfn, so a project can keep a copy.
 * SPDX-License-Identifier: MIT */
#ifndef RECFN_RECFN_H
#define RECFN_RECFN_H

/* NOLINTBEGIN(modernize-use-nullptr, modernize-use-using) */
#ifndef RECFN_DISABLE

#include <recfn/abi.h>

#include <string.h>

/* A scope that ends on the thread where it began. */
#define RECFN_C_BEGIN(scope, name) RECFN_C_BEGIN_IN(scope, "default", name)
#define RECFN_C_BEGIN_IN(scope, category, name) \
  RECFN_DETAIL_C_BEGIN(scope, RECFN_KIND_SCOPE, category, name)

/* The same with inputs: key, value, key, value, each a recfn_value. They are evaluated only if an
 * observer of this call wants them. */
#define RECFN_C_BEGIN_WITH(scope, category, name, ...) \
  RECFN_DETAIL_C_BEGIN_WITH(scope, RECFN_KIND_SCOPE, category, name, __VA_ARGS__)

/* A scope that may overlap others, and end on any thread. */
#define RECFN_C_BEGIN_ASYNC(scope, category, name) \
  RECFN_DETAIL_C_BEGIN(scope, RECFN_KIND_ASYNC, category, name)

/* A scope at a site from recfn_make_site(). A null site observes nothing. */
#define RECFN_C_BEGIN_AT(scope, site) recfn_frame* scope = recfn_detail_begin_at(site)

/* Ends the scope, and makes `scope` null; harmless twice. */
#define RECFN_C_END(scope) recfn_detail_end(&(scope))

/* Gives an open scope a result. `value` is a recfn_value, evaluated only if it is wanted. */
#define RECFN_C_OUTPUT(scope, key, value)                \
  do {                                                   \
    if ((scope) && recfn_wants_outputs(scope)) {         \
      recfn_add_output(scope, recfn_string(key), value); \
    }                                                    \
  } while (0)

/* A point in time, and a number's current value. */
#define RECFN_C_INSTANT(category, name)                                    \
  do {                                                                     \
    RECFN_DETAIL_C_BEGIN(recfn_point, RECFN_KIND_INSTANT, category, name); \
    RECFN_C_END(recfn_point);                                              \
  } while (0)
#define RECFN_C_COUNTER(category, name, number)                                \
  do {                                                                         \
    RECFN_DETAIL_C_BEGIN_WITH(recfn_point, RECFN_KIND_COUNTER, category, name, \
                              recfn_string("value"), recfn_double(number));    \
    RECFN_C_END(recfn_point);                                                  \
  } while (0)

RECFN_DETAIL_C_INLINE recfn_value recfn_int(int64_t number) {
  const recfn_value value = {(uint64_t)number, 0, 0, RECFN_VALUE_INT, 0};
  return value;
}

RECFN_DETAIL_C_INLINE recfn_value recfn_double(double number) {
  recfn_value value = {0, 0, 0, RECFN_VALUE_DOUBLE, 0};
  memcpy(&value.bits, &number, sizeof number);
  return value;
}

/* A view of a terminated string. Null is the empty string. */
RECFN_DETAIL_C_INLINE recfn_value recfn_string(const char* text) {
  const size_t size = text ? strlen(text) : 0;
  const recfn_value value = {(uintptr_t)text, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, 0,
                             RECFN_VALUE_STRING, 0};
  return value;
}

/* Makes a site at run time, which is then as cheap as a constant one. It copies the strings; a null
 * category is "default". Null without memory. */
RECFN_DETAIL_C_INLINE recfn_site* recfn_make_site(const char* name, const char* category,
                                                  const char* file, uint32_t line) {
  const char* const group = category ? category : "default";
  const recfn_site site = {0,
                           0,
                           line,
                           name,
                           group,
                           file,
                           recfn_string(name).size,
                           recfn_string(group).size,
                           RECFN_KIND_SCOPE,
                           RECFN_NAMED_BY_SITE,
                           RECFN_ABI_VERSION,
                           0};
  return recfn_copy_site(&site);
}

/* Takes null too. Scopes of the site may still be open. */
RECFN_DETAIL_C_INLINE void recfn_destroy_site(recfn_site* site) { recfn_free_site(site); }

RECFN_DETAIL_C_INLINE recfn_frame* recfn_detail_begin_at(recfn_site* site) {
  return site && recfn_is_due(site, RECFN_KIND_SCOPE) ? recfn_begin(site, "") : NULL;
}

RECFN_DETAIL_C_INLINE void recfn_detail_end(recfn_frame** scope) {
  recfn_frame* const frame = *scope;
  *scope = NULL;
  if (RECFN_DETAIL_EXPECT(frame != NULL, 0)) recfn_end(frame);
}

/* The empty literals refuse a name whose size the compiler does not know. */
#define RECFN_DETAIL_C_SITE(kind, category, name)               \
  static recfn_site recfn_this_site = {0,                       \
                                       0,                       \
                                       __LINE__,                \
                                       "" name,                 \
                                       "" category,             \
                                       __FILE__,                \
                                       sizeof("" name) - 1,     \
                                       sizeof("" category) - 1, \
                                       kind,                    \
                                       RECFN_NAMED_BY_SITE,     \
                                       RECFN_ABI_VERSION,       \
                                       0}

#define RECFN_DETAIL_C_BEGIN(scope, kind, category, name) \
  recfn_frame* scope = NULL;                              \
  do {                                                    \
    RECFN_DETAIL_C_SITE(kind, category, name);            \
    if (recfn_is_due(&recfn_this_site, kind)) {           \
      scope = recfn_begin(&recfn_this_site, __func__);    \
    }                                                     \
  } while (0)

#define RECFN_DETAIL_C_BEGIN_WITH(scope, kind, category, name, ...)              \
  recfn_frame* scope = NULL;                                                     \
  do {                                                                           \
    RECFN_DETAIL_C_SITE(kind, category, name);                                   \
    if (recfn_is_due(&recfn_this_site, kind)) {                                  \
      recfn_step recfn_last = recfn_prepare(&recfn_this_site, __func__);         \
      if (recfn_last == RECFN_PENDING) {                                         \
        recfn_frame* const recfn_pending = recfn_take_pending();                 \
        const recfn_value recfn_inputs[] = {__VA_ARGS__};                        \
        recfn_last = recfn_start(recfn_pending, recfn_inputs,                    \
                                 sizeof recfn_inputs / sizeof(recfn_value) / 2); \
      }                                                                          \
      scope = recfn_frame_of(recfn_last);                                        \
    }                                                                            \
  } while (0)

#else /* The same interface, with no code and no library. */

#include <stddef.h>

/* The headers for C++17 declare the real types, and may be included after this one. */
#if defined(__cplusplus) && defined(__has_include)
#if (__cplusplus >= 201703L || defined(_MSVC_LANG)) && __has_include(<recfn/abi.h>)
#include <recfn/abi.h>
#endif
#endif

#ifndef RECFN_ABI_H
typedef struct recfn_site recfn_site;
typedef struct recfn_frame recfn_frame;
typedef int recfn_value;
#endif

#ifdef __cplusplus
#define RECFN_DETAIL_C_NULL(type) static_cast<type*>(NULL)
#define RECFN_DETAIL_C_VALUE(of) ((void)(of), recfn_value())
#else
#define RECFN_DETAIL_C_NULL(type) ((type*)0)
#define RECFN_DETAIL_C_VALUE(of) ((void)(of), 0)
#endif

#define recfn_int(number) RECFN_DETAIL_C_VALUE(number)
#define recfn_double(number) RECFN_DETAIL_C_VALUE(number)
#define recfn_string(text) RECFN_DETAIL_C_VALUE(text)
#define recfn_make_site(name, category, file, line) \
  ((void)(name), (void)(category), (void)(file), (void)(line), RECFN_DETAIL_C_NULL(recfn_site))
#define recfn_destroy_site(site) ((void)(site))

/* The argument counts as used, and is never evaluated. */
#define RECFN_DETAIL_C_MENTION(what) ((void)(0 ? ((void)(what), 0) : 0))

/* Each BEGIN form is one declaration, so that others may follow it in C89. */
#define RECFN_DETAIL_C_DECLARE(scope, used) \
  recfn_frame* scope = (RECFN_DETAIL_C_MENTION(used), RECFN_DETAIL_C_NULL(recfn_frame))

#define RECFN_C_BEGIN(scope, name) RECFN_DETAIL_C_DECLARE(scope, "" name)
#define RECFN_C_BEGIN_IN(scope, category, name) RECFN_DETAIL_C_DECLARE(scope, "" category "" name)
#define RECFN_C_BEGIN_ASYNC(scope, category, name) RECFN_C_BEGIN_IN(scope, category, name)
#define RECFN_C_BEGIN_AT(scope, site) RECFN_DETAIL_C_DECLARE(scope, site)
#define RECFN_C_END(scope) ((void)(scope))
#define RECFN_C_OUTPUT(scope, key, value) \
  RECFN_DETAIL_C_MENTION(((void)(scope), (void)(key), value))
#define RECFN_C_INSTANT(category, name) RECFN_DETAIL_C_MENTION("" category "" name)
#define RECFN_C_COUNTER(category, name, number) \
  RECFN_DETAIL_C_MENTION(((void)("" category "" name), number))

/* C89 has no variadic macros, so there a guard takes one input. */
#if (defined(__cplusplus) && __cplusplus >= 201103L) || \
    (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L) || defined(_MSC_VER)
typedef int recfn_detail_takes_all(const char*, ...);
#define RECFN_C_BEGIN_WITH(scope, category, name, ...) \
  RECFN_DETAIL_C_DECLARE(                              \
      scope, RECFN_DETAIL_C_NULL(recfn_detail_takes_all)("" category "" name, __VA_ARGS__))
#else
#define RECFN_C_BEGIN_WITH(scope, category, name, key, value) \
  RECFN_DETAIL_C_DECLARE(scope, ((void)("" category "" name), (void)(key), value))
#endif

#endif
/* NOLINTEND(modernize-use-nullptr, modernize-use-using) */

#endif
