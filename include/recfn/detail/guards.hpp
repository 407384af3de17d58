// The guard classes. Include <recfn/record_function.hpp> instead.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/pending_frame.hpp>

#include <type_traits>

// From C++20 a constexpr function may hold a guard, which does nothing at compile time.
#if defined(__cpp_constexpr_dynamic_alloc) && defined(__cpp_lib_is_constant_evaluated)
#define RECFN_DETAIL_CONSTEXPR_GUARDS
#define RECFN_DETAIL_GUARD_INLINE RECFN_DETAIL_INLINE constexpr
#ifdef RECFN_DETAIL_GNU
// Unlike the function, this leaves no dead code at -O0.
#define RECFN_DETAIL_AT_COMPILE_TIME __builtin_is_constant_evaluated()
#else
#define RECFN_DETAIL_AT_COMPILE_TIME std::is_constant_evaluated()
#endif
#else
#define RECFN_DETAIL_GUARD_INLINE RECFN_DETAIL_INLINE
#define RECFN_DETAIL_AT_COMPILE_TIME false
#endif

RECFN_NAMESPACE_BEGIN

class Context;

namespace detail {

// What a guard points to. At run time that is a recfn_frame. At compile time it is allocated, so
// that a guard which would outlive the evaluation is no constant: a static one begins at run time.
struct OpenScope {};

// Clang warns of the macro itself in the initialiser of a static variable.
RECFN_DETAIL_INLINE constexpr bool at_compile_time() noexcept {
  return RECFN_DETAIL_AT_COMPILE_TIME;
}

// One pointer, null unless an observer started the scope.
class Guard {
 public:
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  /// Whether an observer of this very call wants outputs: ask before computing a costly one.
  RECFN_DETAIL_GUARD_INLINE bool wants_outputs() const noexcept {
    return RECFN_DETAIL_UNLIKELY(frame() != nullptr) && recfn_wants_outputs(frame()) != 0;
  }

  /// Copies a value for the end callbacks, if any of them wants outputs.
  template <class T>
  RECFN_DETAIL_GUARD_INLINE void output(std::string_view key, const T& value) noexcept {
    if (RECFN_DETAIL_UNLIKELY(frame() != nullptr))
      recfn_add_output(frame(), Value(key).abi(), RECFN_DETAIL_VALUE_OF(value).abi());
  }

  /// Leaves the scope open, for the caller to pass to recfn_end() unless it is null.
  RECFN_DETAIL_GUARD_INLINE recfn_frame* release() noexcept {
    recfn_frame* const released = frame();
    if (RECFN_DETAIL_AT_COMPILE_TIME) delete scope_;
    scope_ = nullptr;
    return released;
  }

 protected:
  RECFN_DETAIL_INLINE constexpr explicit Guard(OpenScope* scope) noexcept : scope_(scope) {}
  ~Guard() = default;

  RECFN_DETAIL_GUARD_INLINE static OpenScope* scope_of(recfn_frame* frame) noexcept {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): never at run time.
    return RECFN_DETAIL_AT_COMPILE_TIME ? new OpenScope : reinterpret_cast<OpenScope*>(frame);
  }

  RECFN_DETAIL_GUARD_INLINE recfn_frame* frame() const noexcept {
    return RECFN_DETAIL_AT_COMPILE_TIME ? nullptr : reinterpret_cast<recfn_frame*>(scope_);
  }

  RECFN_DETAIL_GUARD_INLINE OpenScope* exchange(OpenScope* next) noexcept {
    OpenScope* const scope = scope_;
    scope_ = next;
    return scope;
  }

  RECFN_DETAIL_GUARD_INLINE void end_scope() {
    if (RECFN_DETAIL_UNLIKELY(scope_ != nullptr)) {
      recfn_frame* const ending = release();
      if (!RECFN_DETAIL_AT_COMPILE_TIME) recfn_end(ending);
    }
  }

  OpenScope* scope_;
};

class StatementGuard;

}  // namespace detail

/// A scope that ends on the thread where it began. RECFN_BEGIN makes one.
class [[nodiscard]] RecordFunction : public detail::Guard {
 public:
  /// Observes nothing.
  RECFN_DETAIL_INLINE constexpr RecordFunction() noexcept : Guard(nullptr) {}
  // GCC warns of a discarded temporary only if its constructor says so too.
  [[nodiscard]] RECFN_DETAIL_GUARD_INLINE explicit RecordFunction(recfn_frame* frame) noexcept
      : Guard(scope_of(frame)) {}
  RECFN_DETAIL_GUARD_INLINE RecordFunction(RecordFunction&& other) noexcept
      : Guard(other.exchange(nullptr)) {}

  /// Never throws. It is not noexcept so that a thread can be cancelled inside an end callback.
  RECFN_DETAIL_GUARD_INLINE ~RecordFunction() noexcept(false) { end(); }

  /// Ends the scope that this guard held. By then the new one has begun, inside it.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): as the destructor.
  RECFN_DETAIL_GUARD_INLINE RecordFunction& operator=(RecordFunction&& other) {
    RecordFunction old;
    old.scope_ = exchange(other.exchange(nullptr));
    return *this;
  }

  /// Ends the scope early; harmless twice. Scopes that are open inside it stay valid.
  RECFN_DETAIL_GUARD_INLINE void end() { end_scope(); }

 private:
  friend class detail::StatementGuard;
};

/// A scope that may move, overlap others and end on any thread. RECFN_BEGIN_ASYNC makes one. Use it
/// from one thread at a time. Cancellation of the thread waits until its end callbacks return.
class [[nodiscard]] AsyncRecordFunction : public detail::Guard {
 public:
  /// Observes nothing.
  RECFN_DETAIL_INLINE constexpr AsyncRecordFunction() noexcept : Guard(nullptr) {}
  [[nodiscard]] RECFN_DETAIL_GUARD_INLINE explicit AsyncRecordFunction(recfn_frame* frame) noexcept
      : Guard(scope_of(frame)) {}
  RECFN_DETAIL_GUARD_INLINE AsyncRecordFunction(AsyncRecordFunction&& other) noexcept
      : Guard(other.exchange(nullptr)) {}
  RECFN_DETAIL_GUARD_INLINE ~AsyncRecordFunction() { end(); }

  /// Ends the scope that this guard held.
  RECFN_DETAIL_GUARD_INLINE AsyncRecordFunction& operator=(AsyncRecordFunction&& other) noexcept {
    AsyncRecordFunction old;
    old.scope_ = exchange(other.exchange(nullptr));
    return *this;
  }

  /// Harmless twice.
  RECFN_DETAIL_GUARD_INLINE void end() noexcept { end_scope(); }

 private:
  friend class Context;
};

/// Turns the calling thread's guards off, or on again, until it is destroyed. Scopes that are
/// already open still get their ends. Nests, and is async-signal-safe.
class [[nodiscard]] EnabledGuard {
 public:
  [[nodiscard]] explicit EnabledGuard(bool enabled) noexcept
      : was_enabled_(recfn_enable_thread(enabled)) {}
  EnabledGuard(const EnabledGuard&) = delete;
  EnabledGuard& operator=(const EnabledGuard&) = delete;
  ~EnabledGuard() { recfn_enable_thread(was_enabled_); }

 private:
  int was_enabled_;
};

namespace detail {

// Is declared first and begun afterwards, so that its site can live in a block of its own.
class StatementGuard {
 public:
  RECFN_DETAIL_GUARD_INLINE StatementGuard() noexcept = default;
  RECFN_DETAIL_GUARD_INLINE ~StatementGuard() noexcept(false) = default;
  RECFN_DETAIL_INLINE void adopt(recfn_frame* frame) noexcept {
    guard_.scope_ = RecordFunction::scope_of(frame);
  }

 private:
  RecordFunction guard_;
};

template <Kind Which>
RECFN_DETAIL_INLINE recfn_frame* begin(const ConstantSite& site, const char* function) {
  if (!recfn_is_due(&site.record, static_cast<int>(Which))) return nullptr;
  return recfn_begin(&site.record, function);
}

template <Kind Which>
RECFN_DETAIL_INLINE recfn_step prepare(const ConstantSite& site, const char* function) {
  if (!recfn_is_due(&site.record, static_cast<int>(Which))) return RECFN_NOT_OBSERVED;
  return recfn_prepare(&site.record, function);
}

template <class Next>
RECFN_DETAIL_INLINE recfn_step then(recfn_step step, Next next) {
  return step != RECFN_PENDING ? step : next();
}

}  // namespace detail
RECFN_NAMESPACE_END

// THEN takes the next step only if the one before it gave RECFN_PENDING, which is 0.
#ifdef RECFN_DETAIL_GNU
// GCC forgets __extension__ when it instantiates a template, and -Wpedantic then rejects `?:`.
#pragma GCC system_header

// Each form is one conditional expression. A lambda around the inputs would spill the caller's
// locals on the idle path, and could not name structured bindings.
#define RECFN_DETAIL_THEN_statement(step, ...) (__extension__(step ?: __VA_ARGS__))
#define RECFN_DETAIL_THEN_expression RECFN_DETAIL_THEN_statement
#define RECFN_DETAIL_DECLARE_STEP static_cast<void>(0)
#else
// Only a statement can have a variable to hold the step.
#define RECFN_DETAIL_THEN_statement(step, ...) \
  ((recfn_last_step = step) != RECFN_PENDING ? recfn_last_step : __VA_ARGS__)
#define RECFN_DETAIL_THEN_expression(step, ...) \
  ::recfn::detail::then(step, [&] { return __VA_ARGS__; })
#define RECFN_DETAIL_DECLARE_STEP [[maybe_unused]] ::recfn_step recfn_last_step = RECFN_PENDING
#endif

#define RECFN_DETAIL_OPEN_CONSTANT_BARE(form, kind, site, function, name) \
  ::recfn::detail::begin<::recfn::Kind::kind>(site, function)

#define RECFN_DETAIL_IN_STEPS(form, kind, site, function, ...) \
  ::recfn_frame_of(RECFN_DETAIL_THEN_##form(                   \
      ::recfn::detail::prepare<::recfn::Kind::kind>(site, function), __VA_ARGS__))

#define RECFN_DETAIL_OPEN_CONSTANT_INPUTS(form, kind, site, function, name, ...) \
  RECFN_DETAIL_IN_STEPS(form, kind, site, function,                              \
                        ::recfn::detail::PendingFrame().inputs(__VA_ARGS__))

#define RECFN_DETAIL_OPEN_DYNAMIC_BARE(form, kind, site, function, text) \
  RECFN_DETAIL_IN_STEPS(form, kind, site, function,                      \
                        ::recfn::detail::PendingFrame().name(text, false))

#define RECFN_DETAIL_OPEN_DYNAMIC_INPUTS(form, kind, site, function, text, ...)  \
  RECFN_DETAIL_IN_STEPS(                                                         \
      form, kind, site, function,                                                \
      RECFN_DETAIL_THEN_##form(::recfn::detail::PendingFrame().name(text, true), \
                               ::recfn::detail::PendingFrame().inputs(__VA_ARGS__)))

#define RECFN_DETAIL_OPEN_COUNTER(site, function, number)   \
  RECFN_DETAIL_IN_STEPS(statement, counter, site, function, \
                        ::recfn::detail::PendingFrame().count(number))
