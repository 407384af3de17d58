// Guards: all that instrumented code includes. docs/guards.md is the manual.
//
// A name is followed by optional inputs: key, value, key, value. They are evaluated only when an
// observer that fires on this very call wants them. Names and categories must be constants, except
// the name in a DYNAMIC form, which is evaluated only if an observer may fire, and then copied.
//
// With RECFN_DISABLE this file is plain C++11 and includes nothing, so a project can keep a copy.
// SPDX-License-Identifier: MIT
#ifndef RECFN_RECORD_FUNCTION_HPP
#define RECFN_RECORD_FUNCTION_HPP

/// A scope that lasts until the end of the block, named after the enclosing function.
#define RECFN_FUNCTION() RECFN_DETAIL_SCOPE(CONSTANT, "default", RECFN_DETAIL_FUNCTION_NAME)
#define RECFN_FUNCTION_IN(category) \
  RECFN_DETAIL_SCOPE(CONSTANT, category, RECFN_DETAIL_FUNCTION_NAME)

/// A scope that lasts until the end of the block.
#define RECFN_SCOPE(...) RECFN_DETAIL_SCOPE(CONSTANT, "default", __VA_ARGS__)
#define RECFN_SCOPE_IN(category, ...) RECFN_DETAIL_SCOPE(CONSTANT, category, __VA_ARGS__)
#define RECFN_DYNAMIC_SCOPE(...) RECFN_DETAIL_SCOPE(DYNAMIC, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_SCOPE_IN(category, ...) RECFN_DETAIL_SCOPE(DYNAMIC, category, __VA_ARGS__)

/// Gives a recfn::RecordFunction, which can take outputs and end early.
#define RECFN_BEGIN(...) RECFN_DETAIL_BEGIN(RecordFunction, CONSTANT, scope, "default", __VA_ARGS__)
#define RECFN_BEGIN_IN(category, ...) \
  RECFN_DETAIL_BEGIN(RecordFunction, CONSTANT, scope, category, __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN(...) \
  RECFN_DETAIL_BEGIN(RecordFunction, DYNAMIC, scope, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN_IN(category, ...) \
  RECFN_DETAIL_BEGIN(RecordFunction, DYNAMIC, scope, category, __VA_ARGS__)

/// Gives a recfn::AsyncRecordFunction, which can also move, and end on any thread.
#define RECFN_BEGIN_ASYNC(...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, CONSTANT, async, "default", __VA_ARGS__)
#define RECFN_BEGIN_ASYNC_IN(category, ...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, CONSTANT, async, category, __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN_ASYNC(...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, DYNAMIC, async, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_BEGIN_ASYNC_IN(category, ...) \
  RECFN_DETAIL_BEGIN(AsyncRecordFunction, DYNAMIC, async, category, __VA_ARGS__)

/// A point in time, for observers that need instants.
#define RECFN_INSTANT(...) RECFN_DETAIL_INSTANT(CONSTANT, "default", __VA_ARGS__)
#define RECFN_INSTANT_IN(category, ...) RECFN_DETAIL_INSTANT(CONSTANT, category, __VA_ARGS__)
#define RECFN_DYNAMIC_INSTANT(...) RECFN_DETAIL_INSTANT(DYNAMIC, "default", __VA_ARGS__)
#define RECFN_DYNAMIC_INSTANT_IN(category, ...) RECFN_DETAIL_INSTANT(DYNAMIC, category, __VA_ARGS__)

/// A number's current value, for observers that need counters. It is evaluated only if one fires.
#define RECFN_COUNTER(name, value) RECFN_DETAIL_COUNTER("default", name, value)
#define RECFN_COUNTER_IN(category, name, value) RECFN_DETAIL_COUNTER(category, name, value)

#ifndef RECFN_DISABLE

#include <recfn/detail/macros.hpp>

#else  // The same interface, with no code and no library.

#ifdef _MSVC_LANG
#define RECFN_DETAIL_STANDARD _MSVC_LANG
#else
#define RECFN_DETAIL_STANDARD __cplusplus
#endif

// A guard that a constexpr function can hold has no destructor, and so looks unused.
#if RECFN_DETAIL_STANDARD >= 201703L
#define RECFN_DETAIL_GUARD_CLASS class [[nodiscard, maybe_unused]]
#elif defined(__GNUC__)
#define RECFN_DETAIL_GUARD_CLASS class [[gnu::unused]]
#else
#define RECFN_DETAIL_GUARD_CLASS class
#endif

#if RECFN_DETAIL_STANDARD >= 201703L
#define RECFN_DETAIL_NODISCARD [[nodiscard]]
#else
#define RECFN_DETAIL_NODISCARD
#endif

#if RECFN_DETAIL_STANDARD >= 201402L
#define RECFN_DETAIL_CONSTEXPR_14 constexpr
#else
#define RECFN_DETAIL_CONSTEXPR_14
#endif

struct recfn_frame;

namespace recfn {

// A namespace of their own lets disabled and enabled code share a program.
inline namespace disabled_guards {

namespace disabled_detail {

class Guard {
 public:
  // Not defaulted: a guard that is a private member would then draw a warning.
  constexpr Guard() noexcept {}
  constexpr explicit Guard(decltype(nullptr)) noexcept {}
  Guard(Guard&&) = default;
  Guard& operator=(Guard&&) = default;

  constexpr bool wants_outputs() const noexcept { return false; }
  template <class Key, class T>
  RECFN_DETAIL_CONSTEXPR_14 void output(const Key&, const T&) noexcept {}
  RECFN_DETAIL_CONSTEXPR_14 void end() noexcept {}
  RECFN_DETAIL_CONSTEXPR_14 recfn_frame* release() noexcept { return nullptr; }
};

// A call of these is a constant expression only if its argument is a constant.
template <class Char>
constexpr bool is_constant(Char* text) noexcept {
  return *text == 0 || true;
}
template <class View>
constexpr bool is_constant(View) noexcept {
  return true;
}

template <class... Items>
constexpr bool mention(const Items&...) noexcept {
  return true;
}

template <class Result, bool IsConstant>
constexpr Result no_scope(bool) noexcept {
  return Result();
}

}  // namespace disabled_detail

RECFN_DETAIL_GUARD_CLASS RecordFunction : public disabled_detail::Guard { using Guard::Guard; };

RECFN_DETAIL_GUARD_CLASS AsyncRecordFunction : public disabled_detail::Guard {
  using Guard::Guard;
};

RECFN_DETAIL_GUARD_CLASS EnabledGuard {
 public:
  RECFN_DETAIL_NODISCARD explicit EnabledGuard(bool) noexcept {}
  EnabledGuard(const EnabledGuard&) = delete;
  EnabledGuard& operator=(const EnabledGuard&) = delete;
  ~EnabledGuard() {}
};

}  // namespace disabled_guards
}  // namespace recfn

// In C++11, g++ may take a mention of __func__ for a statement.
#define RECFN_DETAIL_FUNCTION_NAME ""

// The arguments count as used, and are never evaluated.
#define RECFN_DETAIL_MENTION(...) (true || ::recfn::disabled_detail::mention(__VA_ARGS__))

// What the enabled guards refuse is refused here too. A run-time name needs a DYNAMIC form.
#define RECFN_DETAIL_CHECK_DYNAMIC(category, ...) ::recfn::disabled_detail::is_constant(category)
#define RECFN_DETAIL_CHECK_CONSTANT(category, ...) \
  RECFN_DETAIL_RESCAN(RECFN_DETAIL_CHECK_BOTH(category, __VA_ARGS__, ~))
#define RECFN_DETAIL_CHECK_BOTH(category, name, ...) \
  (::recfn::disabled_detail::is_constant(category) && ::recfn::disabled_detail::is_constant(name))
// MSVC's traditional preprocessor splits __VA_ARGS__ only on a second scan.
#define RECFN_DETAIL_RESCAN(tokens) tokens

#define RECFN_DETAIL_BEGIN(Guard, naming, kind, category, ...)                             \
  (::recfn::disabled_detail::no_scope<::recfn::Guard,                                      \
                                      RECFN_DETAIL_CHECK_##naming(category, __VA_ARGS__)>( \
      RECFN_DETAIL_MENTION(__VA_ARGS__)))

// A constexpr function of C++11 may hold an assertion, but no statement besides its return. An
// assertion may not hold a lambda, which an input may be.
#if RECFN_DETAIL_STANDARD >= 201402L
#define RECFN_DETAIL_VANISH(check, ...)                   \
  do {                                                    \
    static_assert(check, "");                             \
    static_cast<void>(RECFN_DETAIL_MENTION(__VA_ARGS__)); \
  } while (false)
#else
#define RECFN_DETAIL_VANISH(check, ...) \
  static_assert(check && RECFN_DETAIL_MENTION(__VA_ARGS__), "")
#endif

#define RECFN_DETAIL_SCOPE(naming, category, ...) \
  RECFN_DETAIL_VANISH(RECFN_DETAIL_CHECK_##naming(category, __VA_ARGS__), __VA_ARGS__)
#define RECFN_DETAIL_INSTANT(naming, category, ...) \
  RECFN_DETAIL_VANISH(RECFN_DETAIL_CHECK_##naming(category, __VA_ARGS__), __VA_ARGS__)
#define RECFN_DETAIL_COUNTER(category, name, number) \
  RECFN_DETAIL_VANISH(RECFN_DETAIL_CHECK_CONSTANT(category, name), number)

#endif
#endif
