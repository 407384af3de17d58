// The preprocessor work behind the public macros: declare a site, and pick the form of guard.
#pragma once

#include <recfn/detail/guards.hpp>

#define RECFN_DETAIL_JOIN(left, right) RECFN_DETAIL_JOIN_EXPANDED(left, right)
#define RECFN_DETAIL_JOIN_EXPANDED(left, right) left##right
#define RECFN_DETAIL_FIRST(first, ...) first
#define RECFN_DETAIL_SPELLING(...) #__VA_ARGS__
#define RECFN_DETAIL_FUNCTION_NAME __func__

#ifdef RECFN_DETAIL_GNU
#define RECFN_DETAIL_SIGNATURE __PRETTY_FUNCTION__
#else
#if __has_include(<version>)
#include <version>
#endif
#ifdef __cpp_lib_source_location
#include <source_location>
#define RECFN_DETAIL_SIGNATURE std::source_location::current().function_name()
#else
#define RECFN_DETAIL_SIGNATURE ""
#endif
#endif

#if defined(__COUNTER__) && !defined(RECFN_NO_EXTENSIONS)
#define RECFN_DETAIL_UNIQUE __COUNTER__
#else
#define RECFN_DETAIL_UNIQUE __LINE__
#endif

// clang-format off
// Gives `bare` for a name alone, and `m` (for more) where inputs follow it.
#define RECFN_DETAIL_FORM(bare, m, ...) RECFN_DETAIL_PICK(__VA_ARGS__,                             \
    m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m,                     \
    m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, m, bare, ~)
#define RECFN_DETAIL_PICK(                                                                         \
    a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, b0, b1, b2, b3, b4, b5, b6, b7, b8, b9,                \
    c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, d0, d1, d2, d3, d4, d5, d6, d7, d8, d9,                \
    e0, e1, e2, e3, e4, e5, e6, e7, e8, e9, form, ...) form
// clang-format on

// The site's own name is fixed, because one made with __COUNTER__ would differ between the
// translation units that share an inline function.
// Compilers quote the lines below in their error, comments and all.
// clang-format off
#define RECFN_DETAIL_DECLARE_expression(kind, ...)                                                 \
  static constexpr ::recfn::detail::ConstantSite                                                   \
    recfn_this_site{__VA_ARGS__}                      /* A run-time name needs a DYNAMIC form. */

#ifdef RECFN_DETAIL_CONSTEXPR_GUARDS
// A constexpr function may hold a static variable only inside a lambda. The record is made outside
// it, where names mean what they say, and goes in as scalars, which need no capture.
#define RECFN_DETAIL_DECLARE_statement(kind, ...)                                                  \
  constexpr ::recfn_site recfn_record = __VA_ARGS__;  /* A run-time name needs a DYNAMIC form. */  \
  constexpr const char* recfn_site_name = recfn_record.name;                                       \
  constexpr const char* recfn_site_category = recfn_record.category;                               \
  constexpr auto recfn_name_size = recfn_record.name_size;                                         \
  constexpr auto recfn_category_size = recfn_record.category_size;                                 \
  constexpr auto recfn_naming = recfn_record.naming;                                               \
  const ::recfn::detail::ConstantSite& recfn_this_site = []()                                      \
      RECFN_DETAIL_ATTRIBUTE(always_inline) -> const ::recfn::detail::ConstantSite& {              \
    static constexpr ::recfn::detail::ConstantSite recfn_static_site{                              \
      ::recfn::detail::site_in_form(::recfn::detail::Form::statement,                              \
        ::recfn::detail::site_record({recfn_site_name, recfn_name_size},                           \
          {recfn_site_category, recfn_category_size}, __FILE__, __LINE__, ::recfn::Kind::kind,     \
          recfn_naming))};                                                                         \
    return recfn_static_site;                                                                      \
  }()
#else
#define RECFN_DETAIL_DECLARE_statement RECFN_DETAIL_DECLARE_expression
#endif

#define RECFN_DETAIL_SITE_CONSTANT(form, kind, category, name)                                     \
  RECFN_DETAIL_DECLARE_##form(kind,                   /* A run-time name needs a DYNAMIC form. */  \
    ::recfn::detail::constant_site(                   /* A run-time name needs a DYNAMIC form. */  \
      ::recfn::detail::Form::form, name,              /* A run-time name needs a DYNAMIC form. */  \
      RECFN_DETAIL_SPELLING(name), RECFN_DETAIL_SIGNATURE, category, __FILE__, __LINE__,           \
      ::recfn::Kind::kind))                           /* A run-time name needs a DYNAMIC form. */
// clang-format on
#define RECFN_DETAIL_SITE_DYNAMIC(form, kind, category, name)                  \
  RECFN_DETAIL_DECLARE_##form(                                                 \
      kind, ::recfn::detail::site_in_form(                                     \
                ::recfn::detail::Form::form,                                   \
                ::recfn::detail::site_record("", category, __FILE__, __LINE__, \
                                             ::recfn::Kind::kind, RECFN_NAMED_BY_CALL)))

// The function around an expression guard. Outside any function, only the built-in has a meaning.
#ifdef RECFN_DETAIL_GNU
#define RECFN_DETAIL_CALLER_CONSTANT(name)                                                   \
  (std::bool_constant<::recfn::detail::spells_signature(RECFN_DETAIL_SPELLING(name))>::value \
       ? std::string_view(name).data()                                                       \
       : __builtin_FUNCTION())
#define RECFN_DETAIL_CALLER_DYNAMIC(name) __builtin_FUNCTION()
#else
// So it is known only where the name tells it.
#define RECFN_DETAIL_CALLER_CONSTANT(name)                                                    \
  (std::bool_constant<::recfn::detail::mentions_function(RECFN_DETAIL_SPELLING(name))>::value \
       ? std::string_view(name).data()                                                        \
       : "")
#define RECFN_DETAIL_CALLER_DYNAMIC(name) ""
#endif

#define RECFN_DETAIL_OPEN_CONSTANT(form, kind, site, function, ...)                     \
  RECFN_DETAIL_FORM(RECFN_DETAIL_OPEN_CONSTANT_BARE, RECFN_DETAIL_OPEN_CONSTANT_INPUTS, \
                    __VA_ARGS__)                                                        \
  (form, kind, site, function, __VA_ARGS__)
#define RECFN_DETAIL_OPEN_DYNAMIC(form, kind, site, function, ...)                                 \
  RECFN_DETAIL_FORM(RECFN_DETAIL_OPEN_DYNAMIC_BARE, RECFN_DETAIL_OPEN_DYNAMIC_INPUTS, __VA_ARGS__) \
  (form, kind, site, function, __VA_ARGS__)

// `naming` is CONSTANT or DYNAMIC. It is only ever pasted, since a program may define either word.
#define RECFN_DETAIL_SCOPE(naming, category, ...)                                            \
  RECFN_DETAIL_NAMED_SCOPE(RECFN_DETAIL_JOIN(recfn_guard_, RECFN_DETAIL_UNIQUE),             \
                           RECFN_DETAIL_SITE_##naming, RECFN_DETAIL_OPEN_##naming, category, \
                           __VA_ARGS__)

#define RECFN_DETAIL_NAMED_SCOPE(guard, declare, open, category, ...)            \
  ::recfn::detail::StatementGuard guard;                                         \
  do {                                                                           \
    if (RECFN_DETAIL_AT_COMPILE_TIME) break;                                     \
    RECFN_DETAIL_DECLARE_STEP;                                                   \
    declare(statement, scope, category, RECFN_DETAIL_FIRST(__VA_ARGS__, ~));     \
    guard.adopt(open(statement, scope, recfn_this_site, __func__, __VA_ARGS__)); \
  } while (false)

#define RECFN_DETAIL_BEGIN(Guard, naming, kind, category, ...)                               \
  ::recfn::Guard(::recfn::detail::at_compile_time()                                          \
                     ? nullptr                                                               \
                     : RECFN_DETAIL_OPEN_##naming(                                           \
                           expression, kind, ([]() -> const ::recfn::detail::ConstantSite& { \
                             RECFN_DETAIL_SITE_##naming(expression, kind, category,          \
                                                        RECFN_DETAIL_FIRST(__VA_ARGS__, ~)); \
                             return recfn_this_site;                                         \
                           }()),                                                             \
                           RECFN_DETAIL_CALLER_##naming(RECFN_DETAIL_FIRST(__VA_ARGS__, ~)), \
                           __VA_ARGS__))

#define RECFN_DETAIL_INSTANT(naming, category, ...)                                               \
  do {                                                                                            \
    if (RECFN_DETAIL_AT_COMPILE_TIME) break;                                                      \
    RECFN_DETAIL_DECLARE_STEP;                                                                    \
    RECFN_DETAIL_SITE_##naming(statement, instant, category, RECFN_DETAIL_FIRST(__VA_ARGS__, ~)); \
    ::recfn::RecordFunction(                                                                      \
        RECFN_DETAIL_OPEN_##naming(statement, instant, recfn_this_site, __func__, __VA_ARGS__))   \
        .end();                                                                                   \
  } while (false)

#define RECFN_DETAIL_COUNTER(category, name, number)                                               \
  do {                                                                                             \
    if (RECFN_DETAIL_AT_COMPILE_TIME) break;                                                       \
    RECFN_DETAIL_DECLARE_STEP;                                                                     \
    RECFN_DETAIL_SITE_CONSTANT(statement, counter, category, name);                                \
    ::recfn::RecordFunction(RECFN_DETAIL_OPEN_COUNTER(recfn_this_site, __func__, (number))).end(); \
  } while (false)
