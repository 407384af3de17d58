// The guard classes. Include <recfn/record_function.hpp> instead.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/dispatch.hpp>

RECFN_NAMESPACE_BEGIN

class Context;

namespace detail {

// One pointer, null unless an observer started the scope.
class Guard {
 public:
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  /// Whether an observer of this very call wants outputs: ask before computing a costly one.
  RECFN_DETAIL_INLINE bool wants_outputs() const noexcept {
    return RECFN_DETAIL_UNLIKELY(frame_ != nullptr) && detail::wants_outputs(frame_);
  }

  /// Copies a value for the end callbacks, if any of them wants outputs.
  template <class T>
  RECFN_DETAIL_INLINE void output(std::string_view key, const T& value) noexcept {
    if (RECFN_DETAIL_UNLIKELY(frame_ != nullptr)) add_output(frame_, key, Value(value));
  }

 protected:
  RECFN_DETAIL_INLINE constexpr explicit Guard(Frame* frame) noexcept : frame_(frame) {}
  ~Guard() = default;

  RECFN_DETAIL_INLINE Frame* exchange(Frame* next) noexcept {
    Frame* frame = frame_;
    frame_ = next;
    return frame;
  }
  RECFN_DETAIL_INLINE Frame* release() noexcept { return exchange(nullptr); }

  Frame* frame_;
};

class StatementGuard;

}  // namespace detail

/// A scope that ends on the thread where it began. RECFN_BEGIN makes one.
class [[nodiscard]] RecordFunction : public detail::Guard {
 public:
  /// Observes nothing.
  RECFN_DETAIL_INLINE constexpr RecordFunction() noexcept : Guard(nullptr) {}
  // GCC warns of a discarded temporary only if its constructor says so too.
  [[nodiscard]] RECFN_DETAIL_INLINE explicit RecordFunction(detail::Frame* frame) noexcept
      : Guard(frame) {}
  RECFN_DETAIL_INLINE RecordFunction(RecordFunction&& other) noexcept : Guard(other.release()) {}

  /// Never throws. It is not noexcept so that a thread can be cancelled inside an end callback.
  RECFN_DETAIL_INLINE ~RecordFunction() noexcept(false) { end(); }

  /// Ends the scope that this guard held. By then the new one has begun, inside it.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): as the destructor.
  RECFN_DETAIL_INLINE RecordFunction& operator=(RecordFunction&& other) {
    const RecordFunction old(exchange(other.release()));
    return *this;
  }

  /// Ends the scope early; harmless twice. Scopes that are open inside it stay valid.
  RECFN_DETAIL_INLINE void end() {
    if (RECFN_DETAIL_UNLIKELY(frame_ != nullptr)) detail::end_scope(release());
  }

 private:
  friend class detail::StatementGuard;
};

/// A scope that may move, overlap others and end on any thread. RECFN_BEGIN_ASYNC makes one. Use it
/// from one thread at a time. Cancellation of the thread waits until its end callbacks return.
class [[nodiscard]] AsyncRecordFunction : public detail::Guard {
 public:
  /// Observes nothing.
  RECFN_DETAIL_INLINE constexpr AsyncRecordFunction() noexcept : Guard(nullptr) {}
  [[nodiscard]] RECFN_DETAIL_INLINE explicit AsyncRecordFunction(detail::Frame* frame) noexcept
      : Guard(frame) {}
  RECFN_DETAIL_INLINE AsyncRecordFunction(AsyncRecordFunction&& other) noexcept
      : Guard(other.release()) {}
  RECFN_DETAIL_INLINE ~AsyncRecordFunction() { end(); }

  /// Ends the scope that this guard held.
  RECFN_DETAIL_INLINE AsyncRecordFunction& operator=(AsyncRecordFunction&& other) noexcept {
    const AsyncRecordFunction old(exchange(other.release()));
    return *this;
  }

  /// Harmless twice.
  RECFN_DETAIL_INLINE void end() noexcept {
    if (RECFN_DETAIL_UNLIKELY(frame_ != nullptr)) detail::end_async(release());
  }

 private:
  friend class Context;
};

/// Turns the calling thread's guards off, or on again, until it is destroyed. Scopes that are
/// already open still get their ends. Nests, and is async-signal-safe.
class [[nodiscard]] EnabledGuard {
 public:
  [[nodiscard]] explicit EnabledGuard(bool enabled) noexcept
      : was_disabled_(detail::thread_words.disabled) {
    set_disabled(!enabled);
  }
  EnabledGuard(const EnabledGuard&) = delete;
  EnabledGuard& operator=(const EnabledGuard&) = delete;
  ~EnabledGuard() { set_disabled(was_disabled_); }

 private:
  static void set_disabled(bool disabled) noexcept {
    detail::thread_words.disabled = disabled;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    detail::void_ticket(detail::thread_words);
  }

  bool was_disabled_;
};

namespace detail {

// Is declared first and begun afterwards, so that its site can live in a block of its own.
class StatementGuard {
 public:
  RECFN_DETAIL_INLINE StatementGuard() noexcept = default;
  RECFN_DETAIL_INLINE ~StatementGuard() noexcept(false) = default;
  RECFN_DETAIL_INLINE void adopt(Frame* frame) noexcept { guard_.frame_ = frame; }

 private:
  RecordFunction guard_;
};

template <Kind Which>
RECFN_DETAIL_INLINE Frame* begin(const Site& site, const char* function) {
  if (!due<Which>(site)) return nullptr;
  if constexpr (Which == Kind::scope) {
    return begin_scope(thread_words, site, function);
  } else {
    return begin_any(thread_words, site, function);
  }
}

template <Kind Which>
RECFN_DETAIL_INLINE Opened until_inputs(const Site& site, const char* function) {
  return due<Which>(site) ? begin_or_hold(thread_words, site, function) : no_scope;
}

template <Kind Which>
RECFN_DETAIL_INLINE Opened until_name(const Site& site, const char* function) noexcept {
  return due<Which>(site) ? hold(thread_words, site, function) : no_scope;
}

}  // namespace detail
RECFN_NAMESPACE_END

// GCC forgets __extension__ when it instantiates a template, and -Wpedantic then rejects `?:`.
#pragma GCC system_header

// Each form is one conditional expression. A lambda around the inputs would spill the caller's
// locals on the idle path, and could not name structured bindings.
#define RECFN_DETAIL_OPEN_CONSTANT_BARE(kind, site, function, name) \
  ::recfn::detail::begin<::recfn::Kind::kind>(site, function)

// Takes each step only if the one before it gave 0, and so holds a frame.
#define RECFN_DETAIL_IN_STEPS(first, kind, site, function, ...) \
  ::recfn::detail::to_frame(                                    \
      __extension__(::recfn::detail::first<::recfn::Kind::kind>(site, function) ?: __VA_ARGS__))

#define RECFN_DETAIL_OPEN_CONSTANT_INPUTS(kind, site, function, name, ...) \
  RECFN_DETAIL_IN_STEPS(until_inputs, kind, site, function,                \
                        ::recfn::detail::Held().inputs(__VA_ARGS__))

#define RECFN_DETAIL_OPEN_DYNAMIC_BARE(kind, site, function, text) \
  RECFN_DETAIL_IN_STEPS(until_name, kind, site, function, ::recfn::detail::Held().name(text))

#define RECFN_DETAIL_OPEN_DYNAMIC_INPUTS(kind, site, function, text, ...) \
  RECFN_DETAIL_IN_STEPS(                                                  \
      until_name, kind, site, function,                                   \
      ::recfn::detail::Held().name_or_hold(text) ?: ::recfn::detail::Held().inputs(__VA_ARGS__))

#define RECFN_DETAIL_OPEN_COUNTER(site, function, number) \
  RECFN_DETAIL_IN_STEPS(until_name, counter, site, function, ::recfn::detail::Held().count(number))
