// The guard classes. Include <recfn/record_function.hpp> instead.
#pragma once

#include <recfn/detail/config.hpp>
#include <recfn/detail/pending_frame.hpp>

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
    return RECFN_DETAIL_UNLIKELY(frame_ != nullptr) && recfn_wants_outputs(frame_) != 0;
  }

  /// Copies a value for the end callbacks, if any of them wants outputs.
  template <class T>
  RECFN_DETAIL_INLINE void output(std::string_view key, const T& value) noexcept {
    if (RECFN_DETAIL_UNLIKELY(frame_ != nullptr))
      recfn_add_output(frame_, Value(key).abi(), Value(value).abi());
  }

  /// Leaves the scope open, for the caller to pass to recfn_end() unless it is null.
  RECFN_DETAIL_INLINE recfn_frame* release() noexcept { return exchange(nullptr); }

 protected:
  RECFN_DETAIL_INLINE constexpr explicit Guard(recfn_frame* frame) noexcept : frame_(frame) {}
  ~Guard() = default;

  RECFN_DETAIL_INLINE recfn_frame* exchange(recfn_frame* next) noexcept {
    recfn_frame* frame = frame_;
    frame_ = next;
    return frame;
  }

  recfn_frame* frame_;
};

class StatementGuard;

}  // namespace detail

/// A scope that ends on the thread where it began. RECFN_BEGIN makes one.
class [[nodiscard]] RecordFunction : public detail::Guard {
 public:
  /// Observes nothing.
  RECFN_DETAIL_INLINE constexpr RecordFunction() noexcept : Guard(nullptr) {}
  // GCC warns of a discarded temporary only if its constructor says so too.
  [[nodiscard]] RECFN_DETAIL_INLINE explicit RecordFunction(recfn_frame* frame) noexcept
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
    if (RECFN_DETAIL_UNLIKELY(frame_ != nullptr)) recfn_end(release());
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
  [[nodiscard]] RECFN_DETAIL_INLINE explicit AsyncRecordFunction(recfn_frame* frame) noexcept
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
    if (RECFN_DETAIL_UNLIKELY(frame_ != nullptr)) recfn_end(release());
  }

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
  RECFN_DETAIL_INLINE StatementGuard() noexcept = default;
  RECFN_DETAIL_INLINE ~StatementGuard() noexcept(false) = default;
  RECFN_DETAIL_INLINE void adopt(recfn_frame* frame) noexcept { guard_.frame_ = frame; }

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

}  // namespace detail
RECFN_NAMESPACE_END

// GCC forgets __extension__ when it instantiates a template, and -Wpedantic then rejects `?:`.
#pragma GCC system_header

// Each form is one conditional expression. A lambda around the inputs would spill the caller's
// locals on the idle path, and could not name structured bindings.
#define RECFN_DETAIL_OPEN_CONSTANT_BARE(kind, site, function, name) \
  ::recfn::detail::begin<::recfn::Kind::kind>(site, function)

// Takes each step only if the one before it gave RECFN_PENDING, which is 0.
#define RECFN_DETAIL_IN_STEPS(kind, site, function, ...) \
  ::recfn_frame_of(                                      \
      __extension__(::recfn::detail::prepare<::recfn::Kind::kind>(site, function) ?: __VA_ARGS__))

#define RECFN_DETAIL_OPEN_CONSTANT_INPUTS(kind, site, function, name, ...) \
  RECFN_DETAIL_IN_STEPS(kind, site, function, ::recfn::detail::PendingFrame().inputs(__VA_ARGS__))

#define RECFN_DETAIL_OPEN_DYNAMIC_BARE(kind, site, function, text) \
  RECFN_DETAIL_IN_STEPS(kind, site, function, ::recfn::detail::PendingFrame().name(text, false))

#define RECFN_DETAIL_OPEN_DYNAMIC_INPUTS(kind, site, function, text, ...) \
  RECFN_DETAIL_IN_STEPS(kind, site, function,                             \
                        ::recfn::detail::PendingFrame().name(text, true)  \
                            ?: ::recfn::detail::PendingFrame().inputs(__VA_ARGS__))

#define RECFN_DETAIL_OPEN_COUNTER(site, function, number) \
  RECFN_DETAIL_IN_STEPS(counter, site, function, ::recfn::detail::PendingFrame().count(number))
